"""Simulated sites whose sources changed after the survey, and which have learned of that."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from locant.operations.learning import learn_round
from locant.simulation.building import office
from locant.simulation.radio import Air
from locant.survey.scans import Scans

OFFICE = office()
MOVED, WEAKER, GONE = (f"02:00:00:00:01:{n:02x}" for n in (1, 11, 8))
NEW, NEW_M, MOVED_TO_M = "02:00:00:00:02:01", (13, 3), (26, 3)
WEAKER_DB = 15
FIRST_DAY = date(2027, 3, 1)


def changed_traffic():
    """In the office, one access point has moved, one is weaker, one is gone and one is new."""
    radios_m = {**OFFICE.radios_m, MOVED: MOVED_TO_M, NEW: NEW_M}
    air = Air(replace(OFFICE, radios_m=radios_m))
    rows = []
    for point_m in OFFICE.grid_m(1.5):
        dbm = air.mean_dbm(point_m) + np.random.default_rng(len(rows)).normal(0, 2, len(radios_m))
        row = dict(zip(radios_m, dbm.round().tolist(), strict=True))
        row[WEAKER] -= WEAKER_DB
        rows.append({name: each for name, each in row.items() if name != GONE and each > -90})
    return Scans.from_dicts(rows)


def replaced_traffic():
    """Every access point of the office has another MAC."""
    radios_m = {name.replace(":01:", ":09:"): at_m for name, at_m in OFFICE.radios_m.items()}
    return Air(replace(OFFICE, radios_m=radios_m)).scans(OFFICE.grid_m(2))


def learn_days(site, traffic, days, mode="mobile"):
    for day in days:
        learn_round(site, mode, traffic, FIRST_DAY + timedelta(day))
