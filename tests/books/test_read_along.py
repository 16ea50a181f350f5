import posixpath
import zipfile
from itertools import pairwise

import av
import pytest
from lxml import etree

import syncline
from syncline.formats.clock import parse_clock

FIRST = (
    '<p id="own">My <em>grandmother planted</em> this pear tree in <a href="#own">1962. Every spring,</a> '
    "it fills the garden with white blossom.</p>"
)
SECOND = "<p>Would you like to stay for a slice of warm pie?</p>"
UNREAD = "<p>Quarterly revenue exceeded expectations across European markets.</p>"


def overlays(path):
    """Each clip's highlighted text, sound file and times."""
    with zipfile.ZipFile(path) as book:
        for name in sorted(name for name in book.namelist() if name.endswith(".smil")):
            for text, audio in etree.fromstring(book.read(name)).iter("{*}par"):
                target, sound = (posixpath.normpath(f"{name}/../{e.get('src')}") for e in (text, audio))
                document, id = target.split("#")
                [element] = etree.fromstring(book.read(document)).xpath("//*[@id=$id]", id=id)
                times = (parse_clock(audio.get(key)) for key in ("clipBegin", "clipEnd"))
                yield "".join(element.itertext()), book.getinfo(sound).filename, *times


def body(path, name):
    with zipfile.ZipFile(path) as book:
        return etree.fromstring(book.read(name))[1]


@pytest.mark.parametrize("version", [2, 3])
def test_a_book_keeps_its_text_and_its_clips_join(
    make_epub, make_folder, align, sentences, tmp_path, version
):
    book, out = make_epub(FIRST, UNREAD, SECOND, version=version), tmp_path / "read.epub"
    align(make_folder(part2=(0, 6.0), part10=(6.0, 11.32)), book).save(out)
    clips = list(overlays(out))
    assert " ".join(dict.fromkeys(text for text, *_ in clips)) == " ".join(sentences)
    assert (clips[0][2], clips[-1][3]) == (0, 5.32)
    for (_, sound, _, end), (_, following, start, _) in pairwise(clips):
        assert (end, start) == ((end, end) if sound == following else (6.0, 0))
    old, new = (body(path, "OPS/c0.xhtml") for path in (book, out))
    assert "".join(new.itertext()) == "".join(old.itertext())
    assert new[0].get("id") == "own" and new.find(".//{*}em").text == "grandmother planted"
    assert not body(out, "OPS/c1.xhtml").xpath(".//@id")


@pytest.mark.parametrize("source", ["epub2", "epub3", "text"])
def test_epubcheck_finds_no_error(make_epub, align, example, tmp_path, epubcheck, source):
    text = example.with_suffix(".txt")
    book = text if source == "text" else make_epub(FIRST, UNREAD, SECOND, version=int(source[-1]))
    align(example, book).save(tmp_path / "read.epub", layout="words" if source == "epub3" else "auto")
    assert epubcheck(tmp_path / "read.epub") == []


def test_epubcheck_can_find_one(make_epub, epubcheck):
    assert epubcheck(make_epub("<p><p>Nested</p></p>"))


def test_overlays_that_were_there_are_replaced(make_epub, align, example, sentences, tmp_path):
    once, twice, words = (tmp_path / f"{name}.epub" for name in ("once", "twice", "words"))
    result = align(example, make_epub(FIRST, SECOND))
    result.save(once)
    result.save(words, layout="words")
    assert [text for text, *_ in overlays(words)] == " ".join(sentences).split()
    align(example, words).save(twice)
    assert list(overlays(twice)) == list(overlays(once))
    assert sorted(zipfile.ZipFile(twice).namelist()) == sorted(zipfile.ZipFile(once).namelist())


def test_aac_is_copied(align, example, tmp_path):
    path = tmp_path / "book.m4b"
    with av.open(str(example)) as old, av.open(str(path), "w", "ipod") as new:
        stream = new.add_stream("aac", 48000, layout="mono")
        for frame in [*old.decode(audio=0), None]:
            new.mux(stream.encode(frame))
    align(path, example.with_suffix(".txt")).save(tmp_path / "read.epub")
    assert zipfile.ZipFile(tmp_path / "read.epub").read("EPUB/syncline/audio1.m4a") == path.read_bytes()


def test_text_stays_text_in_a_new_book(align, example, sentences, tmp_path):
    hostile = "<script>alert(1)</script> &amp; ]]>"
    align(example, "\n\n".join([*sentences, hostile])).save(tmp_path / "read.epub")
    page = body(tmp_path / "read.epub", "EPUB/text1.xhtml")
    assert hostile in "".join(page.itertext()) and page.find(".//{*}script") is None


def test_a_saved_result_needs_its_own_book(make_epub, align, example, tmp_path):
    book = make_epub(FIRST, SECOND)
    align(example, book).save(tmp_path / "book.json")
    result = syncline.load(tmp_path / "book.json")
    result.save(tmp_path / "read.epub")
    assert len(list(overlays(tmp_path / "read.epub"))) > 2
    with pytest.raises(syncline.InputError, match="the book itself"):
        result.save(book)
    make_epub(UNREAD)
    with pytest.raises(syncline.InputError, match="not the book"):
        result.save(tmp_path / "read.epub")
