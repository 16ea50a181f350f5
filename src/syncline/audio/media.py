"""An audio or video file as a source of sound, through FFmpeg."""

from __future__ import annotations

import math
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from syncline.audio.bulk import Irregular, decode_in_bulk
from syncline.audio.source import Block, checked_rate
from syncline.audio.timeline import Clock, join, place
from syncline.errors import InputError
from syncline.result import Notice, Part

# Broadcast formats may restart their clock anywhere; a leap longer than this is no dropout.
MAX_BROADCAST_GAP = 600.0
# Below this, opening the file a second time costs more than decoding in bulk saves.
BULK_SECONDS = 10.0
# Reading gives up after this many failures with no packet between them.
MAX_READ_FAILURES = 100
# Tags in a legacy encoding stop PyAV before 19 unless it is told otherwise, and from 19 it cannot be told.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)


class MediaSource:
    """One audio track of a local file. `track` counts the audio tracks from 0; None is the default one."""

    def __init__(self, path: str | os.PathLike[str], track: int | None = None) -> None:
        self.name = os.fspath(path)
        self.path: str | None = self.name
        _check_file(self.name)
        # The prefix keeps a name like "concat:a|b" or "12:30.wav" from being taken for a protocol.
        self._url = f"file:{Path(path).absolute()}"
        # The whitelist also binds whatever a playlist names.
        self._options = {"protocol_whitelist": "file"}
        if self.name.lower().endswith(".wav"):
            # Searching PCM for another format in disguise would take longer than decoding a short clip.
            self._options["max_probe_packets"] = "1"
        self.notices: tuple[Notice, ...] = ()
        self.parts: tuple[Part, ...] = ()
        container = self._open()
        try:
            stream = self._choose(container, track)
            self.rate = checked_rate(stream.codec_context.sample_rate)
        except InputError:
            container.close()
            raise
        self._index = stream.index
        others = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
        # The container and codec, if the file holds this sound and no more than a cover.
        is_alone = len(container.streams.audio) == 1 and not others
        self.kind = container.format.name.split(",")[0], stream.codec_context.codec.canonical_name * is_alone
        self.frame_rate = _frame_rate(others[0]) if others else None
        self._clock = _clock(container, stream)
        self.expected_duration = _expected_duration(container, stream, self._clock)
        # Probing costs as much as decoding a short clip, so the first reading goes on from it.
        self._probed = [container]

    def blocks(self) -> Generator[Block]:
        with self._probed.pop() if self._probed else self._open() as container:
            yield from place(self._pieces(container))

    def close(self) -> None:
        while self._probed:
            self._probed.pop().close()

    def _pieces(self, container: InputContainer) -> Iterator[Block | float]:
        done = 0
        if self.expected_duration and self.expected_duration > BULK_SECONDS:
            with suppress(Irregular):
                for piece in decode_in_bulk(
                    self._url, self._options, self._index, self._clock, self.expected_duration
                ):
                    done += piece.samples.shape[1] if isinstance(piece, Block) else 0
                    yield piece
                return
        # Decoders carry state from packet to packet, so this starts over and passes what has been given.
        for piece in join(self._decode(container), self._clock):
            if not done:
                yield piece
            elif isinstance(piece, Block):
                if piece.samples.shape[1] > done:
                    yield replace(piece, samples=piece.samples[:, done:])
                done = max(done - piece.samples.shape[1], 0)

    def _open(self) -> InputContainer:
        try:
            return av.open(self._url, container_options=self._options, **_LENIENT_TAGS)
        except av.FFmpegError as error:
            raise InputError(
                "unreadable_audio",
                f"{self.name} is not audio or video that FFmpeg can read ({error.strerror}). "
                "Check that it plays, and that the audio comes before the text.",
            ) from error

    def _choose(self, container: InputContainer, track: int | None) -> av.AudioStream:
        streams = container.streams.audio
        if not streams:
            raise InputError(
                "no_audio_track",
                f"{self.name} has no audio track. Give a recording, and give it before the text.",
            )
        if track is None:
            stream = next((each for each in streams if each.disposition & Disposition.default), streams[0])
        elif 0 <= track < len(streams):
            stream = streams[track]
        else:
            choices = ", ".join(
                f"{number} ({each.language})" if each.language else str(number)
                for number, each in enumerate(streams)
            )
            raise InputError(
                "no_such_track", f"{self.name} has no audio track {track}: choose from {choices}."
            )
        if stream.codec_context is None or not stream.codec_context.sample_rate:
            raise InputError(
                "unreadable_audio",
                f"FFmpeg cannot decode the audio in {self.name}. Convert it to WAV or FLAC.",
            )
        return stream

    def _decode(self, container: InputContainer) -> Iterator[av.AudioFrame]:
        stream = next(each for each in container.streams.audio if each.index == self._index)
        for other in container.streams:
            if other.index != self._index:
                other.discard = Discard.all
        decode = stream.codec_context.decode
        damaged = failures = 0
        sound = False
        while failures < MAX_READ_FAILURES:
            try:
                for packet in container.demux(stream):
                    failures = 0
                    # An empty packet would tell the decoder that the stream has ended.
                    if not packet.size:
                        continue
                    try:
                        yield from decode(packet)
                        sound = True
                    except av.FFmpegError:
                        damaged += 1
                break
            except av.FFmpegError:
                damaged += not failures
                failures += 1
            except IndexError:
                # PyAV raises this at the very end of a broadcast in which new streams appeared.
                break
        try:
            yield from decode(None)
        except av.FFmpegError:
            damaged += 1
        if damaged and sound:
            fault = f"is damaged or cut short: {damaged} of its packets could not be decoded."
            self.notices = (Notice("damaged_audio", f"{Path(self.name).name} {fault}"),)


def _check_file(name: str) -> None:
    try:
        status = Path(name).stat()
        if stat.S_ISREG(status.st_mode):
            Path(name).open("rb").close()
    except (FileNotFoundError, ValueError) as error:
        cure = "Download it first: only local files are read." if "://" in name else "Check the path."
        raise InputError("audio_missing", f"There is no file {name}. {cure}") from error
    except OSError as error:
        raise InputError(
            "unreadable_audio", f"Cannot read {name[:200]}: {error.strerror}. Check its path and permissions."
        ) from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError("unreadable_audio", f"{name} is a pipe or a device. Give an audio or video file.")
    if not status.st_size:
        raise InputError("empty_audio", f"{name} is empty. Give a file that holds a recording.")


def _frame_rate(video: av.VideoStream) -> float | None:
    """None where it varies, or is a slide show's."""
    stated, mean = float(video.guessed_rate or 0), float(video.average_rate or video.guessed_rate or 0)
    return stated if 10 <= stated <= 240 and abs(mean - stated) < 0.002 * stated else None


def _clock(container: InputContainer, stream: av.AudioStream) -> Clock:
    origin = (container.start_time or 0) / av.time_base
    broadcast = container.format.flags & av.format.Flags.ts_discont.value  # type: ignore[operator]
    return Clock(
        tick=float(stream.time_base or 0),
        # A start just before zero is the encoder's delay, which no player shows.
        origin=0.0 if -1 < origin < 0 else origin,
        max_gap=MAX_BROADCAST_GAP if broadcast else math.inf,
    )


def _expected_duration(container: InputContainer, stream: av.AudioStream, clock: Clock) -> float | None:
    if stream.duration and stream.duration > 0:
        delay = 0.0 if stream.start_time is None else stream.start_time * clock.tick - clock.origin
        return max(delay, 0.0) + stream.duration * clock.tick
    return container.duration / av.time_base if container.duration and container.duration > 0 else None
