import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from locant import LocantError, Scans

ROWS = st.lists(
    st.dictionaries(st.sampled_from("abcde"), st.none() | st.floats(-99, -1)), max_size=6
)


@given(ROWS, ROWS)
def test_rows_survive_joining_picking_and_the_dense_form(first, second):
    scans = Scans.concat([Scans.from_dicts(first), Scans.from_dicts(second)])
    assert list(scans) == first + second
    assert list(scans.take(np.arange(len(scans))[::-1])) == (first + second)[::-1]
    assert list(Scans.from_dense(scans.sources, scans.dense())) == first + second
    kept = [{s: dbm for s, dbm in row.items() if s in "ca"} for row in first + second]
    assert list(scans.with_sources(["c", "a", "z"])) == kept


def test_silent_is_left_out_and_unmeasured_is_kept():
    assert list(Scans.from_dicts([{"A": -100, "B": None, "C": -104}])) == [{"b": None, "c": -104}]


@pytest.mark.parametrize("dbm", [5, -200, float("inf"), "loud"])
def test_an_impossible_reading_is_refused(dbm):
    with pytest.raises(LocantError, match="dBm"):
        Scans.from_dicts([{"a": dbm}])
