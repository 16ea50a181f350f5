"""Decoding a healthy file inside FFmpeg, a block to a call.

A loop over packets in Python takes the interpreter lock a million times for an hour of audio, and crawls
beside any busy thread. The `amovie` filter runs that loop in C, but cannot step over damage or follow a
change of format, and joining its frames hides their timestamps. So a block is given out only once the next
block's timestamp shows that nothing was lost in it, and at the first surprise the packet loop takes over.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import av
import av.filter

from syncline.audio.source import BLOCK_SAMPLES, Block
from syncline.audio.timeline import TOLERANCE, Clock, to_block

# `amovie` takes a read error for the end, so an end this much before the header's is not believed.
EARLY_END = 1.0


class Irregular(Exception):
    """The rest of the file has to be decoded packet by packet."""


def decode_in_bulk(
    url: str, options: dict[str, str], index: int, clock: Clock, duration: float
) -> Iterator[Block | float]:
    """The seconds before stream `index` starts, then its blocks."""
    frames = _padded_frames(url, options, index)
    current, following = next(frames, None), next(frames, None)
    if current is None or current.pts is None:
        raise Irregular
    delay = current.pts * clock.tick - clock.origin
    count = 0
    while following is not None:
        end = delay + (count + current.samples) / current.sample_rate
        if following.pts is None or abs(following.pts * clock.tick - clock.origin - end) > TOLERANCE:
            raise Irregular
        if not count:
            yield clock.delay(delay)
        block, later = to_block(current), next(frames, None)
        if later is None:
            # With a block of padding, the last frame is as long as the sound in the one before it.
            if end - (current.samples - following.samples) / block.rate < duration - EARLY_END:
                raise Irregular
            yield replace(block, samples=block.samples[:, : following.samples])
            return
        yield block
        count += current.samples
        current, following = following, later
    raise Irregular


def _padded_frames(url: str, options: dict[str, str], index: int) -> Iterator[av.AudioFrame]:
    """The stream and then a block of silence, whose timestamp vouches for the end of the sound."""
    graph = av.filter.Graph()
    graph.threads = 1
    format_options = ":".join(f"{name}={value}" for name, value in options.items())
    try:
        graph.link_nodes(
            graph.add("amovie", filename=url, streams=str(index), format_opts=format_options),
            graph.add("apad", pad_len=str(BLOCK_SAMPLES)),
            graph.add("asetnsamples", nb_out_samples=str(BLOCK_SAMPLES), pad="0"),
            graph.add("abuffersink"),
        ).configure()
        while isinstance(frame := graph.pull(), av.AudioFrame):
            yield frame
    except EOFError:
        return
    except (av.FFmpegError, UnicodeError) as error:
        raise Irregular from error
