"""The sound of a read-along book: its files in a type that every reading system plays, and its clips."""

from __future__ import annotations

import shutil
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

import av

from syncline.audio import open_recording
from syncline.audio.media import MediaSource
from syncline.errors import InputError
from syncline.result import Alignment, Part, Span

# The container and codec of EPUB's core types, with each one's extension and name.
_CORE = {("mp3", "mp3"): (".mp3", "audio/mpeg"), ("mov", "aac"): (".m4a", "audio/mp4")}
RATE, BIT_RATE = 24_000, 48_000
# In seconds: how early a clip begins, or beside a gap; and the longest gap that is still played.
_LEAD, _PAD, _ASIDE = 0.1, 0.5, 3.0


class Track(NamedTuple):
    path: Path
    part: Part
    extension: str
    media_type: str
    is_copied: bool


class Clip(NamedTuple):
    track: int
    start: float
    end: float


def tracks_of(alignment: Alignment) -> list[Track]:
    if not (alignment.audio_path and Path(alignment.audio_path).exists()):
        raise InputError(
            "audio_missing",
            "A read-along book holds its recording, which was not found. Name it with --audio.",
        )
    tracks = []
    for part in alignment.parts or [Part("", 0.0, alignment.duration)]:
        path = Path(alignment.audio_path, part.name)
        with closing(MediaSource(path, alignment.audio_track)) as source:
            # A file's header may only guess its length.
            if abs((source.expected_duration or part.duration) - part.duration) > 1 + 0.1 * part.duration:
                raise InputError(
                    "audio_mismatch", f"{path} is not the recording that was aligned. Align it again."
                )
            core = _CORE.get(source.kind) if alignment.channel is None else None
        tracks.append(Track(path, part, *(core or _CORE["mov", "aac"]), core is not None))
    return tracks


def write_track(track: Track, alignment: Alignment, file: IO[bytes]) -> None:
    # MP4 is finished by seeking back, which a zip's member does not allow.
    with track.path.open("rb") if track.is_copied else tempfile.TemporaryFile() as sound:
        if not track.is_copied:
            _encode(track.path, alignment, sound)
            sound.seek(0)
        shutil.copyfileobj(sound, file, 1 << 20)


def _encode(path: Path, alignment: Alignment, file: IO[bytes]) -> None:
    with (
        open_recording(path, rate=RATE, track=alignment.audio_track, channel=alignment.channel) as recording,
        av.open(file, "w", "ipod", container_options={"fflags": "+bitexact"}) as container,
    ):
        stream = container.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=BIT_RATE)
        start = 0
        while (stop := recording.available(start + (1 << 18))) > start:
            frame = av.AudioFrame.from_ndarray(recording.read(start, stop)[None], "fltp", "mono")
            frame.sample_rate, frame.pts, start = RATE, start, stop
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def clips_of(spans: Sequence[Span], alignment: Alignment, tracks: Sequence[Track]) -> list[list[Clip]]:
    """Each span's clips. They reach to the next span's, unless a long gap lies between."""
    order = sorted(range(len(spans)), key=lambda at: spans[at].start)
    gaps = sorted(gap.start for gap in alignment.gaps if gap.end - gap.start > _ASIDE)
    seams = [track.part.start for track in tracks]

    def joint(end: float, start: float) -> tuple[float, float]:
        """Where the clip before a pause ends, and where the one after it starts."""
        if bisect_right(gaps, start) > bisect_right(gaps, end - 1e-6):
            return end + _PAD, start - _PAD
        seam = seams[bisect_right(seams, start + _LEAD) - 1]
        # A word may reach a little across a seam, and would get a clip too short to play.
        time = seam if seam >= end - _LEAD else start - min(_LEAD, max(0.0, start - end) / 2)
        return time, time

    ends = [0.0, *(spans[at].end for at in order)]
    joints = list(map(joint, ends, [spans[at].start for at in order]))
    is_last = not gaps or gaps[-1] < ends[-1]
    joints.append((alignment.duration if is_last else ends[-1] + _PAD, 0.0))
    clips: list[list[Clip]] = [[] for _ in spans]
    for at, (_, start), (end, _) in zip(order, joints, joints[1:], strict=False):
        for number in range(bisect_right(seams, start + 1e-6) - 1, bisect_right(seams, end - 1e-6)):
            part = tracks[number].part
            clip = Clip(
                number, round(max(0.0, start - part.start), 3), round(min(part.duration, end - part.start), 3)
            )
            clips[at] += [clip] * (clip.end > clip.start)
    return clips
