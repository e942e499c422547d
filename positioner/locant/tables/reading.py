"""Read a table of scans."""

import csv
import gzip
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from locant.survey.scans import TEXT_LABELS, Scans
from locant_common.errors import LocantError
from locant_common.readings import source_key


@dataclass(frozen=True, slots=True)
class Table:
    scans: Scans
    how: str  # One line that says how the file was read.


def read_table(path: Path) -> Table:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise LocantError(f"Cannot read {path}: {error.strerror}.") from error
    text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    header, *rows = filter(None, csv.reader(io.StringIO(text)))
    numbers = {"x": "x_m", "y": "y_m", "time": "time_s", "run": "run"}
    labels: dict[str, Any] = {}
    sources = []
    for column, name in enumerate(header):
        if name in numbers:
            labels[numbers[name]] = [float(row[column] or "nan") for row in rows]
        elif name in TEXT_LABELS:
            labels[name] = [row[column] for row in rows]
        else:
            sources.append((column, name))
    scans = [
        {s: None if r[c] == "?" else float(r[c]) for c, s in sources if r[c] not in ("", "100")}
        for r in rows
    ]
    read = Scans.from_dicts(scans, **labels).with_sources([source_key(s) for _, s in sources])
    return Table(read, "one scan a row, separated by commas")
