"""PDFs as the text: the rows of their text layer, without page numbers, running heads or broken words."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from syncline.errors import InputError
from syncline.formats.documents.archive import damaged, encrypted
from syncline.transcript import Transcript

MAX_PAGES = 10_000
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page\s+)?(?:\d{1,4}|[ivxlc]{2,7})(?:\s*(?:/|of)\s*\d+)?\W*")
_BROKEN = re.compile(r"(\w+)[-\u2010\xad]$")
# So many rows at a page's top and bottom may be running heads.
_EDGE_ROWS = 2


def read(path: Path) -> Transcript:
    import pypdf

    # It logs every slip in a file that it can read all the same.
    logging.getLogger("pypdf").addHandler(logging.NullHandler())
    try:
        reader = pypdf.PdfReader(path)
        if reader.is_encrypted and not reader.decrypt(""):
            raise encrypted(path.name)
        if len(reader.pages) > MAX_PAGES:
            raise InputError(
                "document_too_large", f"{path.name} has more than {MAX_PAGES:,} pages. Split it."
            )
        pages = list(map(_rows, reader.pages))
    except InputError:
        raise
    except pypdf.errors.DependencyError:
        raise encrypted(path.name) from None
    except Exception as error:
        # A damaged file makes it raise errors of every kind.
        raise damaged(path.name, f"{error}"[:100] or type(error).__name__) from None
    rows = list(_whole_words(list(_without_heads(pages))))
    if sum(map(str.isalpha, "".join(rows))) < 2 * len(pages):
        message = f"{path.name} has no text layer: it is probably scanned. Run OCR on it, or give its text."
        raise InputError("scanned_document", message)
    return Transcript.from_text("\n".join(rows))


def _rows(page: Any) -> list[str]:
    """With their margins, unless the page has columns, which must be read in the order they were set."""
    if page.get_contents() is None:
        return []
    rows = page.extract_text(extraction_mode="layout").splitlines()
    filled = [row.strip() for row in rows if row.strip()]
    has_columns = 3 * sum(bool(re.search(r"\w.{20} {8,}\S.{20}", row)) for row in filled) > len(filled)
    rows = page.extract_text().splitlines() if has_columns or not filled else rows
    return [re.sub(r"(?<=\S) {2,}", " ", row.rstrip()) for row in rows]


def _without_heads(pages: Sequence[list[str]]) -> Iterator[str]:
    def key(row: str) -> str:
        return re.sub(r"[\d\W]+", "", row).lower()

    def edges(rows: list[str]) -> list[int]:
        filled = [at for at, row in enumerate(rows) if row.strip()]
        return sorted({*filled[:_EDGE_ROWS], *filled[-_EDGE_ROWS:]})

    def stands_apart(rows: list[str], at: int) -> bool:
        """It is the outermost row, or has space on both sides."""
        is_outermost = not any(rows[:at]) or not any(rows[at + 1 :])
        return is_outermost or not (rows[at - 1] or rows[at + 1])

    counts = Counter(each for rows in pages for each in {key(rows[at]) for at in edges(rows)})
    for rows in pages:
        heads = {
            at
            for at in edges(rows)
            if stands_apart(rows, at)
            and (
                _PAGE_NUMBER.fullmatch(rows[at])
                or (counts[key(rows[at])] >= min(3, max(2, len(pages))) and not _opens_chapter(rows[at]))
            )
        }
        yield from "\n".join(row for at, row in enumerate(rows) if at not in heads).strip("\n").split("\n")


def _opens_chapter(row: str) -> bool:
    return bool(re.fullmatch(r"(?i)\s*(?:chapter|chapitre|kapitel|capítulo|capitolo)\s+\d+\W*", row))


def _whole_words(rows: list[str]) -> Iterator[str]:
    """The rest of a broken word moves up. It keeps its hyphen where the text has it so elsewhere."""
    compounds = set(re.findall(r"\w+-\w+", " ".join(rows).lower()))
    for at, row in enumerate(rows):
        following = rows[at + 1] if at + 1 < len(rows) else ""
        if (
            (broken := _BROKEN.search(row[-40:]))
            and (rest := re.match(r"(\s*)((\w+)\S*) ?", following))
            and rest[3].islower()
        ):
            is_compound = f"{broken[1]}-{rest[3]}".lower() in compounds
            row, rows[at + 1] = row[:-1] + "-" * is_compound + rest[2], rest[1] + following[rest.end() :]
        yield row
