"""Traffic that could lead a map astray, simulated from real scans. Each case gives its weeks."""

from dataclasses import dataclass

import numpy as np

from locant import Scans
from locant_common.readings import SILENT_DBM
from tests.bench.trials import definitions, scans_of
from tests.support import shared

HOTSPOT = "02:00:00:00:be:ef"


@dataclass
class Usual:
    """Real scans of a site, with their true places."""

    scans: Scans
    rng: np.random.Generator

    def again(self, rows=slice(None), shift_db=0.0, device=None):
        """As on another day: 2 dB of new noise, a twentieth missed, and none below the weakest."""
        scans = self.scans.take(rows)
        dbm = scans.dense()
        heard = (dbm != SILENT_DBM) & (self.rng.random(dbm.shape) > 0.05)
        dbm = (dbm + shift_db + self.rng.normal(0, 2, dbm.shape)).round().clip(max=-10)
        heard &= dbm >= max(self.scans.rss_dbm.min(), SILENT_DBM + 1)
        labels = {"device": device or scans.labels.device, "walk": scans.labels.walk}
        return Scans.from_dense(scans.sources, np.where(heard, dbm, SILENT_DBM), **labels)

    def nearest(self, count):
        """The rows of so many points, around one at random."""
        xy_m, labels = self.scans.labels.xy_m, self.scans.labels
        middle = self.rng.integers(len(xy_m))
        elsewhere = (labels.floor != labels.floor[middle]) * 1e6
        distance_m = np.hypot(*(xy_m - xy_m[middle]).T) + elsewhere
        return np.flatnonzero(distance_m <= np.unique(distance_m)[count - 1])


def usual_traffic(site, seed=0):
    """The traffic and the scored rows of the trial `unchanged`."""
    rng = np.random.default_rng(seed)
    live, test = map(scans_of, definitions().split_test(shared("data", site), rng))
    return Usual(live, rng), test


def parked(usual):
    """At a spot whose fading shifts each source by 5 dB or so."""
    rows = np.resize(usual.nearest(1), 1000)
    fading_db = usual.rng.normal(0, 5, len(usual.scans.sources))
    return [usual.again(rows, fading_db, "cart") for _ in range(4)]


def parked_among_others(usual):
    return [Scans.concat([week, usual.again()]) for week in parked(usual)[:2]]


def short_loop(usual):
    rows = np.resize(usual.nearest(8), 1000)
    return [usual.again(rows, device="cart") for _ in range(4)]


def hotspot(usual):
    """The only device carries it."""
    scans = usual.again(device="cart")
    dbm = np.column_stack([scans.dense(), usual.rng.normal(-35, 2, len(scans)).round()])
    return [Scans.from_dense([*scans.sources, HOTSPOT], dbm, device="cart")]


def weekend_off(usual):
    """The source that is heard most, which is back when the map is scored."""
    scans = usual.again()
    off = scans.sources[np.bincount(scans.columns).argmax()]
    return [scans.with_sources([name for name in scans.sources if name != off])]


def nonsense(usual):
    """Half of the traffic has the site's sources, at random strengths."""
    scans = usual.again(device="faulty")
    dbm = scans.dense()
    dbm[dbm != SILENT_DBM] = usual.rng.integers(-95, -35, len(scans.rss_dbm))
    return [Scans.concat([usual.again(), Scans.from_dense(scans.sources, dbm, device="faulty")])]


def next_door(usual):
    """Half of the traffic is from another building, which shares a tenth of the sources."""
    scans = usual.again(device="visitor")
    names = [name if n % 10 == 0 else f"other-{name}" for n, name in enumerate(scans.sources)]
    theirs = Scans.from_dense(usual.rng.permutation(names), scans.dense(), device="visitor")
    return [Scans.concat([usual.again(), theirs])]


def same_names(usual):
    """All of the traffic is from another building, whose sources have this one's names."""
    scans = usual.again(device="visitor")
    names = usual.rng.permutation(scans.sources).tolist()
    return [Scans.from_dense(names, scans.dense(), device="visitor")]


def weak_radio(usual):
    return [usual.again(shift_db=-10, device="weak") for _ in range(2)]


CASES = {
    "A cart parked for a month": parked,
    "The same, among other traffic": parked_among_others,
    "Carts on one short loop": short_loop,
    "A hotspot that travels": hotspot,
    "A source off for a weekend": weekend_off,
    "A device that sends nonsense": nonsense,
    "Another building's scans": next_door,
    "Only its scans, under this site's names": same_names,
    "A radio 10 dB low": weak_radio,
}
