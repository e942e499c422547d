import numpy as np
import pytest

from locant.matching.locator import Locator
from tests.matching import plain
from tests.matching.sites import errors_m, public, xy_of

# Mean error of DBSCAN-TD over every test row, from an independent full-search implementation.
REFERENCE_M = {
    "hcxy-all": 2.12, "hcxy": 3.36, "cetc331": 2.67, "dsi1": 4.21, "lib1": 2.53, "tut1": 7.97,
    "tut3": 8.84, "tut5": 6.31, "uji": 12.35, "tetam": 4.07, "mall-b1": 6.94, "flat": 1.44,
}  # fmt: skip


@pytest.mark.parametrize("site", REFERENCE_M)
def test_clusters_keep_the_accuracy_of_dbscan_td(site):
    test = public(site, "test")
    fixes = Locator(public(site), "dbscan-td").locate_many(test)
    assert errors_m(fixes, test).mean() == pytest.approx(REFERENCE_M[site], rel=0.01)


@pytest.mark.parametrize("site", ["hcxy-all", "dsi1", "tut5", "uji", "tetam"])
def test_a_full_search_gives_the_fixes_of_the_equations(site):
    survey, test = public(site), public(site, "test").take(slice(None, None, 12))
    means, xy_m, _ = plain.fingerprints(survey)
    expected_m = [plain.dbscan_td(means, xy_m, scan) for scan in test.dense()]
    fixes = Locator(survey, "dbscan-td", full_search=True).locate_many(test)
    same = np.hypot(*(xy_of(fixes) - expected_m).T) < 1e-3
    assert same.mean() >= 0.97  # Equal distances may be taken in either order.
