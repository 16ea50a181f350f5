import random
import zipfile

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from syncline import InputError
from syncline.formats import read_transcript
from syncline.formats.documents import archive

WORD = '<w:{0} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{1}</w:{0}>'


def texts(path):
    return [line.text.strip() for line in read_transcript(path).lines]


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_transcript(path)
    return caught.value.reason


def write_pdf(path, pages, password=None):
    """Each page is rows of text; an empty one leaves space."""
    writer, font = pypdf.PdfWriter(), {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Courier"}
    for rows in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        described = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
        fonts = DictionaryObject({NameObject("/F"): described})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        shown = (f"BT /F 12 Tf 50 {750 - 14 * n} Td ({row}) Tj ET" for n, row in enumerate(rows) if row)
        stream.set_data("\n".join(shown).encode())
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(path)
    return path


@pytest.mark.parametrize("version", [2, 3])
def test_a_book_is_read_in_the_order_of_its_spine(make_epub, version):
    book = read_transcript(make_epub("<p>First.</p>", "<h1>Two</h1><p>Se<em>co</em>nd.</p>", version=version))
    assert [(line.text, line.chapter) for line in book.lines] == [
        ("First.", "Start"), ("Two", "Two"), ("Second.", None),
    ]  # fmt: skip


def test_page_numbers_ruby_and_note_marks_are_no_speech(make_epub):
    body = (
        '<p>One<a epub:type="noteref" href="#n">1</a> <span epub:type="pagebreak">12</span>two'
        '<sup><a href="#m">2</a></sup> <ruby>漢<rp>(</rp><rt>kan</rt></ruby>&nbsp;<a href="#x">10</a></p>'
    )
    assert texts(make_epub(body)) == ["One two 漢 10"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<title>No</title><script>no()</script><h1>Pears</h1><p>Ripe &amp; <b>sweet</b><p>End"),
        ("a.txt", "<!DOCTYPE html><html><head><title/></head><h1>Pears</h1>Ripe &amp; sweet<br>End"),
        ("a.md", "---\ntitle: No\n---\n# Pears\n\n*Ripe* & [sweet](http://a.b)[^1]\n\n<!-- no -->\n- End"),
    ],
)
def test_pages_give_their_text_alone(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert texts(tmp_path / name) == ["Pears", "Ripe & sweet", "End"]


def test_a_word_document_gives_its_body_and_then_its_notes(make_zip):
    runs = (
        "<w:r><w:t>Kept</w:t><w:footnoteReference/><w:tab/></w:r><w:del><w:r><w:t>gone</w:t></w:r></w:del>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r><w:ins><w:r><w:t>new</w:t></w:r></w:ins>"
    )
    members = {
        "word/document.xml": WORD.format("document", f"<w:body><w:p>{runs}</w:p></w:body>"),
        "word/footnotes.xml": WORD.format("footnotes", "<w:p><w:r><w:t>A note.</w:t></w:r></w:p>"),
        "word/header1.xml": WORD.format("hdr", "<w:p><w:r><w:t>Head</w:t></w:r></w:p>"),
    }
    assert texts(make_zip("a.docx", members)) == ["Kept new", "A note."]


def test_a_pdf_loses_its_heads_numbers_and_hyphens(tmp_path):
    bodies = (
        ["My grand-", "mother planted"],
        ["a well-known, well-", "known tree"],
        ["in a garden", "of hers."],
    )
    pages = [["THE PEAR TREE", "", "", *rows, "", "", str(n)] for n, rows in enumerate(bodies, 1)]
    expected = "My grandmother planted a well-known, well-known tree in a garden of hers."
    assert " ".join(texts(write_pdf(tmp_path / "a.pdf", pages))) == expected


def test_scanned_and_encrypted_documents_say_so(tmp_path, make_epub):
    assert refusal(write_pdf(tmp_path / "a.pdf", [[], []])) == "scanned_document"
    assert refusal(write_pdf(tmp_path / "b.pdf", [["Hello"]], "secret")) == "encrypted_document"
    method = '<encryption><EncryptionMethod Algorithm="{}"/></encryption>'
    drm, font = "http://www.w3.org/2001/04/xmlenc#aes128-cbc", "http://www.idpf.org/2008/embedding"
    name = "META-INF/encryption.xml"
    assert refusal(make_epub("<p>Hi</p>", more={name: method.format(drm)})) == "encrypted_document"
    assert texts(make_epub("<p>Hi</p>", more={name: method.format(font)})) == ["Hi"]


def test_an_archive_that_unpacks_too_far_is_refused(make_epub, monkeypatch):
    monkeypatch.setattr(archive, "MAX_XML", 10_000)
    assert refusal(make_epub("<p>Hi</p>", more={"OPS/zeros": bytes(5_000_000)})) == "document_too_large"
    assert refusal(make_epub(f"<p>{'Hi ' * 4000}</p>")) == "document_too_large"


def test_entities_neither_expand_far_nor_open_files(make_epub, tmp_path):
    (tmp_path / "secret").write_text("secret")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e0 "ha">{laughs}', f'<!ENTITY e9 SYSTEM "{(tmp_path / "secret").as_uri()}">'):
        page = f"<!DOCTYPE html [{entities}]><html><body><p>&e9;</p></body></html>"
        assert refusal(make_epub("", more={"OPS/c0.xhtml": page})) == "malformed_file"


def test_any_damage_gives_a_text_or_one_error(make_epub, make_zip):
    chance, book = random.Random(0), make_epub("<h1>Pears</h1><p>Ripe <em>and</em> sweet.</p>", version=2)
    with zipfile.ZipFile(book) as opened:
        members, whole = {name: opened.read(name) for name in opened.namelist()}, book.read_bytes()

    def damaged(content):
        at = chance.randrange(len(content))
        return content[:at] + chance.randbytes(chance.randrange(3)) + content[at + chance.randrange(12) :]

    outcomes = set()
    for number in range(400):
        name = chance.choice(list(members))
        make_zip("book.epub", members | {name: damaged(members[name])})
        if number % 2:
            book.write_bytes(damaged(whole))
        try:
            outcomes.add(bool(read_transcript(book).lines))
        except InputError as error:
            outcomes.add(error.reason)
    assert {True, "malformed_file"} <= outcomes
