from pathlib import Path

import av
import pytest


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[1] / "examples/talk.opus"


@pytest.fixture(autouse=True)
def no_downloaded_models(tmp_path_factory, monkeypatch):
    """No test sees, or changes, the models of whoever runs it."""
    monkeypatch.setenv("SYNCLINE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def skip_if_misdated():
    """PyAV 19 writes low-rate MP3 files whose header leaves out the decoder's delay of 529 samples."""

    def check(path):
        with av.open(str(path)) as container:
            rate = container.streams.audio[0].codec_context.sample_rate
            if path.suffix == ".mp3" and round(container.start_time * rate / av.time_base) == 576:
                pytest.skip("this PyAV cannot write the file")

    return check
