import gzip
import io
import random
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

from locant import LocantError
from locant.tables import limits
from tests.tables.samples import FIND3, SURVEY, workbook

CAPPED_READ = """
import resource, sys
from locant import LocantError
from locant.tables import reading, workbook
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27,) * 2)
try:
    reading.read_table(sys.argv[1])
except LocantError as error:
    print(error)
"""
BOOK = workbook(survey=[["room", "a", "b"], ["hall", -50, -60.5], ["bed", None, -70]])
SHEET = "xl/worksheets/sheet2.xml"


def edited(book, member, edit):
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name == member else old.read(name))
    return out.getvalue()


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    return file.getvalue()


BOMBS = {
    "once decompressed": lambda: gzip.compress(b"-50,-60\n" * 2**20) * 129,
    "characters in a line": lambda: gzip.compress(SURVEY.encode() * 20 + b"a" * 2**25),
    "columns": lambda: b"a," * 100_000,
    "rows": lambda: gzip.compress(SURVEY.encode() + b"\n" * 2**24),
    "cells a sheet": far_corner,
}


@pytest.mark.parametrize("limit", BOMBS)
def test_a_bomb_is_refused_in_little_memory(tmp_path, limit):
    (tmp_path / "bomb").write_bytes(BOMBS[limit]())
    said = subprocess.check_output([sys.executable, "-c", CAPPED_READ, tmp_path / "bomb"])
    assert re.search(f"over the limit of [\\d,]+ (bytes )?{limit}", said.decode())


@pytest.mark.parametrize(
    ("limit", "table"),
    [
        *((f"MAX_{name}", SURVEY) for name in ("BYTES", "SCANS", "FILLED_CELLS", "TEXT_BYTES")),
        ("MAX_JSON_BYTES", FIND3),
        ("MAX_WORKBOOK_BYTES", BOOK),
    ],
    ids=lambda value: str(value)[:16],
)
def test_other_limits(read, monkeypatch, limit, table):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(LocantError, match="over the limit of 2 "):
        read(table)


PIECES = [bytes([byte]) for byte in b",;\t \n\r\"'?-.019e#(){}[]:\0\xff"] + [
    *(b"x", b"time", b"rss", b"1e999", b"nan", b"100", b"99999999999", "²".encode(), b"\n\n"),
]
SEEDS = [
    SURVEY,
    SURVEY.replace(",", ";").replace(".", ","),
    "date,time,run,a,b\n14.01.2027,09:30:00,1,-50,100\n15.01.2027,09:31:00,2,100,-60\n",
    "time,room,ap,rss,freq\n1,h,a,-50,2412\n1,h,b,-60,5180\n2,h,a,?,\n2,h,b,-61,\n",
    "scan,ap,rss\n1,a,-50\n",
    f"{FIND3}\n{FIND3}\n",
]


def mutated(data, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice([b"", *PIECES]) + data[at + rng.choice([0, 0, 1, 3, 30]) :]
    return data


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_damaged_tables_give_sound_scans_or_a_message(read):
    rng, accepted = random.Random(1), 0
    for case in range(3000):
        if case % 5:
            data = mutated(rng.choice(SEEDS).encode(), rng)
        else:
            data = edited(BOOK, SHEET, lambda xml: mutated(xml, rng))
        try:
            scans = read(data).scans
        except LocantError:
            continue
        accepted += 1
        assert len(scans) == len(scans.labels.room), data
        assert sum(map(len, scans)) == len(scans.rss_dbm), data
        assert not np.any((scans.rss_dbm > 0) | (scans.rss_dbm < -127)), data
    assert accepted > 500
