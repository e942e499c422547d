import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locant import LocantError, Scans, read_scans
from tests.support import shared

ROWS = st.lists(
    st.dictionaries(st.sampled_from("abcde"), st.none() | st.floats(-99, -1)), max_size=6
)


@given(ROWS, ROWS)
def test_rows_survive_joining_picking_and_the_dense_form(first, second):
    scans = Scans.concat([Scans.from_live(first), Scans.from_live(second)])
    assert list(scans) == first + second
    assert list(scans.take(np.arange(len(scans))[::-1])) == (first + second)[::-1]
    assert list(Scans.from_dense(scans.sources, scans.dense())) == first + second
    kept = [{s: dbm for s, dbm in row.items() if s in "ca"} for row in first + second]
    assert list(scans.with_sources(["c", "a", "z"])) == kept


def test_silent_is_left_out_and_unmeasured_is_kept():
    assert list(Scans.from_dicts([{"A": -100, "B": None, "C": -104}])) == [{"b": None, "c": -104}]


@pytest.mark.parametrize("dbm", [5, -201, float("inf"), "loud"])
def test_an_impossible_reading_is_refused(dbm):
    with pytest.raises(LocantError, match="dBm"):
        Scans.from_dicts([{"a": dbm}])


@pytest.mark.parametrize("blank", [np.nan, np.float32("nan"), pd.NA, 100, -200, -110, 0, -np.inf])
def test_blanks_and_fills_are_silent_and_none_is_unmeasured(blank):
    scans = Scans.from_dicts([{"a": -50, "b": blank}, {"a": None, "b": -60}])
    assert list(scans) == [{"a": -50}, {"a": None, "b": -60}]


CELLS = st.sampled_from([-40, -60, -75, -99, -100, -104, -105, -108, -110, -120, -200, 0, 100, ""])


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=30))
def test_the_same_cells_mean_the_same_in_a_table_and_in_dicts(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    macs = [f"02:00:00:00:00:0{n}" for n in range(3)]
    path.write_text(f"room,{','.join(macs)}\n" + "".join(f"r,{a},{b},{c}\n" for a, b, c in rows))
    dicts = [{mac: dbm for mac, dbm in zip(macs, row, strict=True) if dbm != ""} for row in rows]
    assert list(Scans.from_dicts(dict.fromkeys(macs, np.nan) | row for row in dicts)) == list(
        read_scans(path)
    )


def test_live_scans_have_no_fills():
    scans = [{"a": -110, "b": -50}] * 20
    assert list(Scans.from_live(scans)) == scans


def test_a_source_in_two_spellings_is_one():
    scans = Scans.from_dicts([{"A": np.nan, "a": -50}, {"A": -60, "a": -61}, {7: -70}])
    assert list(scans) == [{"a": -50}, {"a": -60}, {"7": -70}]


@pytest.mark.parametrize(
    ("given_labels", "expected"),
    [
        (0, ["0"] * 3),
        ([0.0, np.int64(1), np.float32(-1)], ["0", "1", "-1"]),
        ([None, np.nan, pd.NA], [""] * 3),
        (pd.Series([0, None, 2.5], index=[7, 8, 9]), ["0", "", "2.5"]),
        (pd.Series([0, None, 2], dtype="Int64"), ["0", "", "2"]),
        (pd.Series(["a", None, "b"], dtype="category"), ["a", "", "b"]),
        (["OFFICE", " Office", "Office"], ["Office"] * 3),
    ],
)
@pytest.mark.parametrize("name", ["floor", "room", "building"])
def test_labels_mean_what_they_would_in_a_table(name, given_labels, expected):
    labels = Scans.from_dicts([{"a": -50}] * 3, **{name: given_labels}).labels
    assert getattr(labels, name).tolist() == expected


def test_blank_coordinates_leave_a_scan_unplaced():
    labels = Scans.from_dicts([{"a": -50}] * 3, x_m=[1, pd.NA, None], y_m=0).labels
    assert labels.placed.tolist() == [True, False, False]


@pytest.mark.parametrize("labels", [{"room": ["hall", "den"]}, {"x_m": "left"}])
def test_labels_that_do_not_fit_are_refused(labels):
    with pytest.raises(LocantError, match="one for each of the 3 scans"):
        Scans.from_dicts([{"a": -50}] * 3, **labels)


@pytest.mark.parametrize("fill", [np.nan, -110, 100])
def test_a_public_survey_is_the_same_through_pandas(fill):
    path = shared("data", "dsi1", "survey.csv.gz")
    table, frame = read_scans(path), pd.read_csv(path)
    readings = frame.drop(columns=["x", "y", "floor"]).fillna(fill).to_dict("records")
    scans = Scans.from_dicts(readings, x_m=frame.x, y_m=frame.y, floor=frame.floor)
    assert (scans.sources, list(scans)) == (table.sources, list(table))
    assert scans.labels.floor.tolist() == table.labels.floor.tolist()
    assert np.allclose(scans.labels.xy_m, table.labels.xy_m, rtol=1e-12)
