import base64
import re
from dataclasses import replace

import numpy as np
import pytest

from syncline import formats
from syncline.audio import open_recording
from syncline.errors import SynclineWarning
from syncline.formats import review


def embedded(page, name):
    return base64.b64decode(re.search(f'<script id="{name}"[^>]*>([^<]*)', page)[1])


def test_the_embedded_sound_and_peaks_keep_the_timeline(alignment, tmp_path):
    page = formats.render(alignment, "html")
    (tmp_path / "a.webm").write_bytes(embedded(page, "sound"))
    with open_recording(tmp_path / "a.webm") as recording:
        loud = np.flatnonzero(np.abs(recording.read(0, recording.length)) > 0.3)
    assert loud[[0, -1]] / 16000 == pytest.approx([0.5, 2.5], abs=0.002)
    assert list(np.flatnonzero(list(embedded(page, "peaks")))[[0, -1]]) == [500, 2499]


def test_the_same_result_gives_the_same_page(alignment):
    assert formats.render(alignment, "html") == formats.render(alignment, "html")


@pytest.mark.parametrize("path", [None, "moved.wav"])
def test_missing_audio_is_a_warning(alignment, path):
    with pytest.warns(SynclineWarning, match="no sound"):
        assert not embedded(formats.render(replace(alignment, audio_path=path), "html"), "sound")


def test_another_recording_under_the_same_name_is_not_embedded(alignment):
    with pytest.warns(SynclineWarning, match="same recording"):
        assert not embedded(formats.render(replace(alignment, duration=20.0), "html"), "sound")


def test_a_notebook_gets_only_the_start(alignment, monkeypatch):
    assert "four" in review.notebook_html(alignment).split("application/json")[1].split("/script")[0]
    monkeypatch.setattr(review, "NOTEBOOK_SECONDS", 1.8)
    data = review.notebook_html(alignment).split("application/json")[1].split("/script")[0]
    assert "Only the start" in data
    assert "two," in data
    assert "three" not in data
