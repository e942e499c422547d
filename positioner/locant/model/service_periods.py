"""When each source was in service, by the evidence of the survey's runs (docs/model.md, Eq. 2).

A source that a later run hears first may be new, or just far from the earlier runs. It is new if
the earlier runs came near enough to hear it. A source that is gone is found in the same way, with
the runs in reverse.
"""

import dataclasses

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from locant.model.arrays import Flags, Indices, groups
from locant.model.constants import Constants
from locant.model.radio_map import RadioMap
from locant.survey.runs import sources_of
from locant.survey.scans import Scans
from locant.survey.sources import Listening, Source, unmeasured

_FEWEST_READINGS = 3  # A source with fewer may have been passing by, and tells nothing.
_FEWEST_CHANGES = 3  # Fewer sources than this are no turnover.
# All of these are judged, and checked on simulated homes and on the public surveys cut into runs.
_FEW_SOURCES = 40  # Among more, a single change hardly moves a fix, and Eq. 2 finds a turnover.
_COMPARED_SCANS = 1000  # On each side. Several for each spot of a site with so few sources.
_SURELY_HEARD_DBM = -80.0  # Some 10 dB over an ordinary radio's sensitivity.
_NEAR_SOURCE_DBM = -60.0  # A stronger reading falls off faster than the other sources change.


def with_service_periods(
    radio_map: RadioMap, constants: Constants
) -> tuple[RadioMap, tuple[Source, ...]]:
    """The map with sources unmeasured while out of service, and the sources with those runs."""
    survey, sources = radio_map.survey, sources_of(radio_map.survey)
    runs, run = np.unique(survey.labels.run, return_inverse=True)
    if len(runs) < 2:
        return radio_map, sources
    heard = survey.keeping(~np.isnan(survey.rss_dbm))
    closest = _closest_readings(heard)
    first = _first_runs(heard, run, closest, constants)
    last = _first_runs(heard, run.max() - run, closest, constants)
    dated = tuple(
        replace(
            source,
            first_run=int(runs[start]) if start else None,
            last_run=int(runs[-1 - end]) if end else None,
        )
        for source, start, end in zip(sources, first, last, strict=True)
    )
    changed = np.flatnonzero(first + last)
    if not len(changed):
        return radio_map, dated
    out_of_service = np.zeros((len(runs), len(changed)), bool)
    for flags, number in zip(out_of_service, runs.tolist(), strict=True):
        flags[unmeasured([dated[column] for column in changed], Listening(number))] = True
    closest_rows = heard.rows[closest[changed]]
    # Far from a source, it is silent whether or not it is in service.
    # So it is marked only at the points that share a source with its closest point.
    detection = radio_map.mean(np.ones(len(survey.columns)))
    in_range = detection @ detection[radio_map.point[closest_rows]].T
    rows, which = in_range[radio_map.point].nonzero()
    marked = out_of_service[run[rows], which]
    rows, columns = rows[marked], changed[which[marked]]
    is_new = _pattern(survey)[rows, columns] == 0 if len(rows) else slice(None)
    survey = survey.with_unmeasured(rows[is_new], columns[is_new])
    return dataclasses.replace(radio_map, survey=survey), dated


def _first_runs(heard: Scans, run: Indices, closest: Indices, c: Constants) -> Indices:
    """For each source, the run with which it came into service; 0 if it may always have been."""
    sources, reading_run = len(heard.sources), run[heard.rows]
    first_heard = np.full(sources, run.max() + 1)
    np.minimum.at(first_heard, heard.columns, reading_run)
    tested = np.bincount(heard.columns, minlength=sources) >= _FEWEST_READINGS
    ranges = 10 ** (-heard.rss_dbm / (10 * c.path_loss_exponent))
    closest_row = heard.rows[closest]
    clear_dbm = np.quantile(heard.rss_dbm, c.clear_quantile)
    first_run = np.zeros(sources, np.intp)
    earlier_range = np.full(sources, np.inf)  # How near the runs so far came to each source.

    def expected_dbm(source: int) -> float:
        """Eq. 2: the way from the source to an earlier scan, by its closest scan and any other."""
        cells = slice(*heard.starts[closest_row[source] : closest_row[source] + 2])
        is_other = heard.columns[cells] != source
        onward = (ranges[cells] + earlier_range[heard.columns[cells]])[is_other]
        way = ranges[closest[source]] + onward.min(initial=np.inf)
        return float(-10 * c.path_loss_exponent * np.log10(way))

    for cells in groups(reading_run):
        number = reading_run[cells[0]]
        present = np.unique(heard.columns[cells]).astype(np.intp)
        if number and (is_first := first_heard[present] == number).any():
            levels_dbm = np.array([expected_dbm(source) for source in present.tolist()])
            clear = (levels_dbm >= clear_dbm) & tested[present]
            is_new = _is_new(clear, levels_dbm > c.noise_floor_dbm, is_first, c)
            if len(present) <= _FEW_SOURCES:
                is_new[is_first] |= _missed_nearby(heard, run < number, present, is_first)
            first_run[present[is_new]] = number
        np.minimum.at(earlier_range, heard.columns[cells], ranges[cells])
    return first_run


def _is_new(clear: Flags, audible: Flags, is_first: Flags, c: Constants) -> Flags:
    """Where many clear sources are new, the doubtful ones probably are too."""
    changes = np.count_nonzero(clear & is_first)
    turnover = changes >= max(_FEWEST_CHANGES, c.turnover_share * np.count_nonzero(clear))
    return is_first & (audible if turnover else clear)


def _missed_nearby(heard: Scans, earlier: Flags, present: Indices, is_first: Flags) -> Flags:
    """For each source that is first heard, whether earlier scans lack it where later ones have it.

    Eq. 2's bound is too loose in a home, whose few sources are all at a like distance. So each
    earlier scan is compared with the later ones that are nearest to it in the other sources.
    """
    if np.count_nonzero(~is_first) < 2 or np.count_nonzero(~earlier) < _FEWEST_READINGS:
        return np.zeros(np.count_nonzero(is_first), bool)
    names = [heard.sources[source] for source in present]
    before_dbm, after_dbm = (
        heard.take(rows[:: len(rows) // _COMPARED_SCANS + 1]).with_sources(names).dense()
        for rows in (np.flatnonzero(earlier), np.flatnonzero(~earlier))
    )
    # Weak readings come and go, so they say nothing of how far apart two scans are.
    before, after = (dbm[:, ~is_first].clip(_SURELY_HEARD_DBM) for dbm in (before_dbm, after_dbm))
    before = before[np.count_nonzero(before > _SURELY_HEARD_DBM, axis=1) >= 2]
    change_db, nearest = KDTree(after).query(before, _FEWEST_READINGS, p=np.inf)
    nearby_dbm = after_dbm[:, is_first][nearest].clip(max=_NEAR_SOURCE_DBM)
    missed = (nearby_dbm - change_db[..., None]).min(axis=1) > _SURELY_HEARD_DBM
    return np.asarray(missed.sum(axis=0) >= _FEWEST_READINGS)


def _closest_readings(heard: Scans) -> Indices:
    """The index of each source's strongest reading; 0 for a source with none."""
    strongest_dbm = np.full(len(heard.sources), -np.inf)
    np.maximum.at(strongest_dbm, heard.columns, heard.rss_dbm)
    cells = np.flatnonzero(heard.rss_dbm == strongest_dbm[heard.columns])
    closest = np.zeros(len(heard.sources), np.intp)
    closest[heard.columns[cells]] = cells
    return closest


def _pattern(scans: Scans) -> csr_array:
    """(scans, sources): 1 for each stored cell."""
    ones = np.ones(len(scans.columns), np.float32)
    return csr_array((ones, scans.columns, scans.starts), (len(scans), len(scans.sources)))
