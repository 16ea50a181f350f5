from fractions import Fraction

import av
import numpy as np
import pytest

from syncline.audio import media, open_recording


class Studio:
    """Makes media files with a chirp at known times, and finds the chirps again."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def chirp(rate):
        time = np.arange(rate // 25) / rate
        return (0.5 * np.sin(2 * np.pi * (300 * time + 30000 * time**2)) * np.hanning(len(time))).astype("f4")

    def sound(self, times, seconds=3.0, rate=48000):
        samples = np.random.default_rng(0).normal(0, 1e-3, round(seconds * rate)).astype("f4")
        for time in times:
            samples[round(time * rate) :][: rate // 25] += self.chirp(rate)
        return samples

    def find(self, source, **options):
        with open_recording(source, **options) as recording:
            samples = recording.read(0, recording.length)
        chirp = self.chirp(16000)
        match = np.abs(np.correlate(samples, chirp, "valid")) / (chirp @ chirp)
        times = []
        while match.max() > 0.08:
            peak = int(match.argmax())
            times.append(peak / 16000)
            match[max(peak - 1600, 0) : peak + 1600] = 0
        return sorted(times)

    def write(self, name, *tracks, codec="pcm_s16le", rate=48000, layout="mono", video=False, edit=None):
        """`edit(packet, seconds)` may change a packet, or return None to lose it."""
        path = self.folder / name
        with av.open(f"file:{path}", "w") as container:
            picture = container.add_stream("mpeg2video", 25, width=32, height=32) if video else None
            streams = [container.add_stream(codec, rate, layout=layout) for _ in tracks]
            if picture:
                for number in range(25):
                    frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))
                    frame.pts = number
                    container.mux(picture.encode(frame))
                container.mux(picture.encode(None))
            for stream, track in zip(streams, tracks, strict=True):
                for frame in [*self._frames(np.atleast_2d(track), rate, layout), None]:
                    for packet in stream.encode(frame):
                        if packet := edit(packet, float(packet.pts * packet.time_base)) if edit else packet:
                            container.mux(packet)
        return path

    @staticmethod
    def _frames(track, rate, layout):
        for start in range(0, track.shape[1], 960):
            frame = av.AudioFrame.from_ndarray(track[:, start : start + 960].astype("f4"), "fltp", layout)
            frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
            yield frame

    @staticmethod
    def shift(by, since=-1.0, until=np.inf):
        def edit(packet, seconds):
            if since <= seconds < until:
                packet.pts = packet.dts = packet.pts + round(by / packet.time_base)
            return packet

        return edit


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path)


@pytest.fixture(params=["packets", "bulk"])
def both_decoders(request, monkeypatch):
    monkeypatch.setattr(media, "BULK_SECONDS", 0 if request.param == "bulk" else np.inf)
