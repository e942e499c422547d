"""The default method on real surveys. `make bench` has the full figures."""

import numpy as np
import pytest

from locant import Locator
from locant.evaluation.scores import score
from tests.matching.homes import find3_home
from tests.matching.sites import public

# Mean error over every test row, as released. A change may lower it, or raise it by 2%.
RELEASED_M = {
    "hcxy-all": 1.254, "hcxy": 2.034, "cetc331": 2.242, "dsi1": 3.064, "lib1": 2.419,
    "tut1": 4.040, "tut3": 6.219, "tut5": 5.165, "uji": 6.332, "tetam": 2.967, "mall-b1": 4.459,
    "flat": 1.244,
}  # fmt: skip


@pytest.mark.parametrize("site", RELEASED_M)
def test_every_site_keeps_its_error_with_an_honest_radius(site):
    survey, test = public(site), public(site, "test")
    scores = score(Locator(survey).locate_many(test), test.labels, survey.labels)
    assert scores.mean_m <= 1.02 * RELEASED_M[site]
    assert scores.unscored == 0
    assert scores.floor_hit >= 0.945
    assert scores.coverage >= 0.85
    assert scores.unknown <= 0.02 * scores.scans


def test_a_building_that_was_not_surveyed_is_unknown():
    survey, test = public("uji"), public("uji", "test")
    fixes = Locator(survey.take(survey.labels.building != "1")).locate_many(test)
    unknown, there = (
        np.array([fix.state == "unknown" for fix in fixes]),
        test.labels.building == "1",
    )
    assert unknown[there].mean() >= 0.9
    assert unknown[~there].mean() <= 0.02


def test_every_room_of_a_real_home_is_right():
    survey, test = find3_home()
    assert [fix.room for fix in Locator(survey).locate_many(test)] == test.labels.room.tolist()
