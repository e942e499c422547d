"""How people and programs spell one cell."""

import math
import re
import unicodedata
from collections.abc import Sequence

# A leading apostrophe keeps the rest of a cell exactly as it is, as in a spreadsheet.
VERBATIM = "'"
UNMEASURED = "?"
SUMMARIES = ("average", "avg", "mean", "median", "total", "sum")
MISSING = frozenset(
    ["", "-", "--", "–", "—", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none"]
)

_NUMBER = re.compile(r"(?P<sign>[-+(]?) ?(?P<digits>[.,]?\d[\d.,' ]*(e[-+]?\d+)?)(?P<end>[-)]?)")
_UNIT = re.compile(r" ?(dbm|db|m|s)$")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*(?P<fraction>(?!\1)[.,]\d+)?")
_WHOLE = re.compile(r"(-?\d+)([.,]0+)?")
THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_LONGEST_NUMBER = 64


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().strip("\0"))


def is_missing(cell: str) -> bool:
    return tidy(cell).lower() in MISSING


def number(cell: str) -> float:
    """The value of a cell, or NaN. A single point or comma is taken for the decimal mark."""
    try:
        value = float(cell)
    except ValueError:
        value = _spelled_number(cell) if len(cell) < _LONGEST_NUMBER else math.nan
    return value if math.isfinite(value) and "_" not in cell else math.nan


def _spelled_number(cell: str) -> float:
    text = unicodedata.normalize("NFKC", tidy(cell)).lower().removeprefix(VERBATIM)
    match = _NUMBER.fullmatch(_UNIT.sub("", text.replace("−", "-").replace("–", "-")))
    if not match or (signs := match["sign"] + match["end"]) not in ("", "+", "-", "()"):
        return math.nan
    digits = match["digits"]
    if (grouped := _GROUPED.fullmatch(digits)) and not re.fullmatch(r"\d+[.,]\d+", digits):
        digits = digits.replace(grouped[1], "")
    try:
        return float(digits.replace(",", ".")) * (1 if signs in ("", "+") else -1)
    except ValueError:
        return math.nan


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """The marks that these cells use in a way that can only be decimal."""

    def is_decimal(mark: str) -> bool:
        last = (c for c in cells if mark in c and not re.search("[.,]", c.partition(mark)[2]))
        return any(not THOUSANDS.fullmatch(cell) and not math.isnan(number(cell)) for cell in last)

    return set(filter(is_decimal, ".,"))


def label(cell: str) -> str:
    """The name in a cell. Programs that hold floors as numbers write floor 1 as 1.0."""
    if cell.startswith(VERBATIM):
        return cell[1:]
    if (text := tidy(cell)).lower() in MISSING or text == UNMEASURED:
        return ""
    whole = _WHOLE.fullmatch(text.replace("−", "-"))
    return unicodedata.normalize("NFKC", whole[1]) if whole else text


def bare(name: str) -> str:
    """A name without punctuation and spaces."""
    return re.sub(r"[\W_]", "", name)


def shown(cell: str, length: int = 40) -> str:
    """A cell for a message: short, and with no control codes to reach the terminal."""
    return repr(cell if len(cell) <= length else cell[:length] + "…")
