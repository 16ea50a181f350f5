import re
import warnings

import pytest

from syncline import formats
from syncline.errors import SynclineWarning
from syncline.result import Alignment, Line, Word
from syncline.transcript import Transcript


def _speak(text, *, starts=None, pace=0.3, pauses=None, unspoken=(), estimated=(), duration=None, **fields):
    """A made-up alignment: each word takes `pace` seconds.

    `starts` gives each line's start, `pauses` the silence after a word's number. `unspoken` holds word
    numbers, and `estimated` line numbers.
    """
    transcript = Transcript.from_text(text) if isinstance(text, str) else text
    now, index, lines = 1.0, 0, []
    for number, line in enumerate(transcript.lines):
        now = begin = starts[number] if starts else now
        status = "estimated" if number in estimated else "aligned"
        words = []
        # Chinese is cut into pairs of characters.
        for found in re.finditer(r"[一-鿿]{1,2}[，。]?|[^\s一-鿿]+", line.text):
            if index in unspoken:
                words.append(Word(found[0], None, None, 0.0, "unspoken", found.span(), index))
            else:
                words.append(
                    Word(found[0], round(now, 3), round(now + pace, 3), 0.9, status, found.span(), index)
                )
                now += pace + (pauses or {}).get(index, 0)
            index += 1
        timed = [word for word in words if word.start is not None]
        if timed:
            times = (timed[0].start, timed[-1].end, 0.9, status)
        else:
            times = (begin, begin + pace, 0.0, "estimated") if line.cue else (None, None, 0.0, "unspoken")
        lines.append(Line(line.text, *times, tuple(words), line.speaker))
    duration = duration or max([line.end or 0 for line in lines], default=0) + 10
    fields = {"source": transcript.source, "lyrics": transcript.lyrics, "language": "en"} | fields
    return Alignment(tuple(lines), duration, **fields)


@pytest.fixture(scope="session")
def speak():
    return _speak


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")

    def read(content, suffix, **options):
        path = folder / f"text{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return formats.read_transcript(path, **options)

    return read


@pytest.fixture(scope="session")
def render():
    """Render without the warning about unmarked words."""

    def render(alignment, format, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SynclineWarning)
            return formats.render(alignment, format, **options)

    return render
