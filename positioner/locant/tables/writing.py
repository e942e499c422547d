"""Write scans as a table."""

import csv
import gzip
import io
import sys
from pathlib import Path

from locant.survey.scans import Scans


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet will show and not run."""
    return f"'{text}" if text.startswith(tuple("=+-@")) else text


def write_table(scans: Scans, path: Path | str) -> None:
    labels = scans.labels.columns()
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*(name.split("_")[0] for name in labels), *scans.sources])
    for scan, *values in zip(scans, *labels.values(), strict=True):
        cells = ["?" if (dbm := scan.get(s, "")) is None else dbm for s in scans.sources]
        writer.writerow([value if value == value else "" for value in values] + cells)
    data = out.getvalue().encode()
    if str(path) == "-":
        sys.stdout.buffer.write(data)
    else:
        Path(path).write_bytes(gzip.compress(data) if str(path).endswith(".gz") else data)
