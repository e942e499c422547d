from dataclasses import replace

import numpy as np

from locant import Engine, Locator, read_scans, read_survey
from locant.engine.walks import in_order_of_time
from locant.survey.scans import Labels
from tests.support import ROOT


def test_times_cut_to_the_half_minute_track_as_well_as_exact_ones():
    locator = Locator(read_survey(ROOT / "docs/examples/survey.csv"))
    walk = read_scans(ROOT / "docs/examples/scans.csv")
    cut = replace(walk, labels=replace(walk.labels, time_s=np.floor(walk.labels.time_s / 30) * 30))
    assert Engine(locator).track(cut) == Engine(locator).track(walk)


def test_tied_rows_are_not_spread_over_a_long_pause():
    assert in_order_of_time(Labels.of(4, time_s=[0, 0, 0, 86_400]))[2] == [0, 20, 40, 86_400]
