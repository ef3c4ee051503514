"""Cells of text as people save them."""

import re
import unicodedata
from pathlib import Path

from bs4 import UnicodeDammit

MISSING = {"", "n/a", "na", "nan", "#n/a", "null", "-9999", "-", ".", "?"}


def read_text(path: Path) -> str:
    """A file's text, whether a spreadsheet saved it as UTF-8, UTF-16 or Windows-1252."""
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def tidy(cell: object) -> str:
    """A cell without stray spaces, and a whole number without the '.0' that a spreadsheet adds."""
    text = " ".join(
        unicodedata.normalize("NFC", str(cell)).replace("\u200b", "").replace("\ufeff", "").split()
    )
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text.replace("\u2212", "-"))


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def squeeze(name: str) -> str:
    """A column name without case, spaces or punctuation: 'Sub ID ' is 'SUB_ID'."""
    return re.sub(r"[\W_]", "", name).casefold()
