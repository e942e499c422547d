"""Text for the terminal. Names come from users and the network, so they are never markup."""

import io
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from locant_common.text import printable

if TYPE_CHECKING:
    from locant_common.messages import Position


def plain(value: object) -> str:
    text = "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
    return printable(text)


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [list(header), *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def echo_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text is made safe for spreadsheets and terminals."""
    import csv

    from locant.tables.writing import spreadsheet_safe

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Like every table, whatever the locale.
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(
        (printable(spreadsheet_safe(c)) if isinstance(c, str) else c for c in row) for row in rows
    )


def describe(position: "Position") -> str:
    """A position in a few words."""
    if position.state != "located":
        return position.state
    parts = [position.room, position.building, position.floor and f"floor {position.floor}"]
    if position.x_m is not None and position.y_m is not None:
        circle = "" if position.radius_m is None else f" ± {position.radius_m:.1f}"
        parts.append(f"({position.x_m:.1f}, {position.y_m:.1f}){circle} m")
    if position.confidence is not None:
        parts.append(f"{position.confidence:.0%} sure")
    return plain(", ".join(filter(None, parts)))
