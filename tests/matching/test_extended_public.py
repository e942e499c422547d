"""The default method on real surveys. `make bench` has the full figures."""

import numpy as np
import pytest

from locant import Locator
from locant.evaluation.scores import score
from tests.matching.homes import find3_home
from tests.matching.sites import errors_m, public


@pytest.mark.parametrize("site", ["hcxy-all", "dsi1", "tut1", "tetam"])
def test_it_beats_the_paper_with_an_honest_radius(site):
    survey, test = public(site), public(site, "test")
    scores = score(Locator(survey).locate_many(test), test.labels, survey.labels)
    assert (
        scores.mean_m < 0.8 * errors_m(Locator(survey, "dbscan-td").locate_many(test), test).mean()
    )
    assert scores.floor_hit >= 0.95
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
