import io
import shutil
import subprocess
import warnings
import zipfile
from pathlib import Path

import pytest

import syncline
from syncline.audio import open_recording, wav_bytes

EXAMPLES = Path(__file__).parents[2] / "examples"
EPUBCHECK = Path("/usr/share/java/epubcheck.jar")
CUTS = (0.0, 4.32, 7.96, 11.32)
CONTAINER = """<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="OPS/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>"""
PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf" version="{version}.0" unique-identifier="id">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier id="id">pears</dc:identifier>
<dc:title>Pears</dc:title><dc:language>en</dc:language>{modified}</metadata>
<manifest>{items}</manifest><spine{toc}>{spine}</spine></package>"""
PAGE = """<html xmlns="http://www.w3.org/1999/xhtml"{epub}><head><title>Pears</title></head>
<body>{body}</body></html>"""
NCX = """<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1">
<head><meta name="dtb:uid" content="pears"/></head><docTitle><text>Pears</text></docTitle><navMap>
<navPoint id="n" playOrder="1"><navLabel><text>Start</text></navLabel><content src="c0.xhtml"/></navPoint>
</navMap></ncx>"""


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return buffer.getvalue()


@pytest.fixture
def make_zip(tmp_path):
    def make(name, members):
        (tmp_path / name).write_bytes(zipped(members))
        return tmp_path / name

    return make


@pytest.fixture
def make_epub(make_zip):
    """A book with a document for each body. The manifest lists them backwards."""

    def make(*bodies, version=3, more=None):
        epub, numbers = ' xmlns:epub="http://www.idpf.org/2007/ops"' * (version == 3), range(len(bodies))
        members = {f"OPS/c{n}.xhtml": PAGE.format(epub=epub, body=bodies[n]) for n in numbers}
        items = [f'<item id="c{n}" href="c{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers]
        if version == 3:
            nav = '<nav epub:type="toc"><ol><li><a href="c0.xhtml">Start</a></li></ol></nav>'
            members["OPS/nav.xhtml"] = PAGE.format(epub=epub, body=nav)
            items.append(
                '<item id="n" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>'
            )
        else:
            members["OPS/toc.ncx"] = NCX
            items.append('<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>')
        members["OPS/book.opf"] = PACKAGE.format(
            version=version,
            modified='<meta property="dcterms:modified">2020-01-01T00:00:00Z</meta>' * (version == 3),
            items="".join(items[::-1]),
            toc=' toc="ncx"' * (version == 2),
            spine="".join(f'<itemref idref="c{n}"/>' for n in numbers),
        )
        opening = {"mimetype": "application/epub+zip", "META-INF/container.xml": CONTAINER}
        return make_zip("book.epub", opening | members | (more or {}))

    return make


@pytest.fixture(scope="session")
def sentences():
    return (EXAMPLES / "talk.txt").read_text("utf-8").splitlines()


@pytest.fixture
def make_folder(tmp_path):
    """A file for each name, with those seconds of the example, or with those of its sentences."""

    def make(**parts):
        (folder := tmp_path / "audio").mkdir()
        with open_recording(EXAMPLES / "talk.opus") as recording:
            for name, part in parts.items():
                start, end = CUTS[part : part + 2] if isinstance(part, int) else part
                samples = recording.read(round(start * 16000), round(end * 16000))
                (folder / f"{name}.wav").write_bytes(wav_bytes(samples, 16000))
        return folder

    return make


@pytest.fixture(scope="session")
def align():
    def run(audio, text, **options):
        with warnings.catch_warnings(action="ignore", category=syncline.SynclineWarning):
            return syncline.align(audio, text, model="builtin", **options)

    return run


@pytest.fixture(scope="session")
def epubcheck():
    """The errors that it reports."""
    if not (EPUBCHECK.exists() and shutil.which("java")):
        pytest.skip("needs epubcheck")

    def check(path):
        command = ["java", "-XX:TieredStopAtLevel=1", "-jar", EPUBCHECK, path]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "Messages:" in done.stdout + done.stderr
        return [row for row in done.stderr.splitlines() if row.startswith(("ERROR", "FATAL"))]

    return check
