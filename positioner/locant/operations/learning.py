"""Learning from traffic, for a site file. `locant learn` and `locant serve` both end here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np

from locant.learning.learned import Learned, Outcome
from locant.learning.records import Period
from locant.learning.sample import TrafficSample
from locant.matching.archive import pack
from locant.matching.names import DEFAULT_METHOD
from locant.model.arrays import groups
from locant.operations.files import mode_of, read_scans
from locant.operations.maps import read_learned, site_locator, surveyed_map
from locant.storage.site import Site
from locant.survey.scans import Scans
from locant_common.errors import LocantError
from locant_common.readings import Mode

UNDATED_DAYS = 7  # What a table without dates counts for.
UNANCHORED = (
    "The scans hear hardly any source that the map knows, so nothing can be learned from them. "
    "If the sources were all replaced or renamed, tell locant which is which by "
    "`locant sources rename`, or record the spots that `locant survey suggest` names."
)
_NOT_LEARNED = {
    "too few places": "the scans are from too few different places",
    "no fit": "the scans do not fit the map",
    "unanchored": "the scans hear hardly any source that the map knows",
}
_DAY_S = 86_400
_EARLIEST_DATE_S = 946_684_800  # The year 2000. A smaller time counts from the start of a walk.


def learn_from_files(
    site_path: Path, paths: Sequence[Path], today: date, mode: Mode | None = None
) -> Iterator[str]:
    """Learn from each table in turn, and report on it. All are read before anything is stored."""
    site, tables = Site(site_path), [read_scans(path) for path in paths]
    modes = [mode_of(site, mode or _mode_that_hears(site, table)) for table in tables]
    outcomes = Counter[Outcome]()
    for path, table, its_mode in zip(paths, tables, modes, strict=True):
        before, its_outcomes = read_learned(site.learned.get(its_mode)), Counter[Outcome]()
        for period, scans in _periods(table, today):
            sample = TrafficSample[int]()
            for row, fix in enumerate(
                site_locator(site, its_mode, DEFAULT_METHOD).locate_many(scans)
            ):
                sample.add(row, fix)
            sampled = scans.take(np.array(sorted(sample.take()), np.intp))
            its_outcomes[learn_round(site, its_mode, sampled, period)] += 1
        outcomes += its_outcomes
        after = read_learned(site.learned.get(its_mode))
        if after and its_outcomes["learned"]:
            yield f"{path.name}: learned from {len(table):,} scans. {_news(before, after)}"
        else:
            yield f"{path.name}: nothing was learned, as {_NOT_LEARNED[max(its_outcomes)]}."
    if outcomes["unanchored"] and not outcomes["learned"]:
        raise LocantError(UNANCHORED)


def learn_live(site_path: Path, mode: Mode, scans: Scans, today: date) -> Outcome:
    """A round on a positioner's sample. The days that it was down count for nothing."""
    site = Site(site_path)
    learned = read_learned(site.learned.get(mode))
    return learn_round(
        site, mode, scans, Period(today, int(not learned or learned.learned_on != today))
    )


def learn_round(site: Site, mode: Mode, scans: Scans, period: Period) -> Outcome:
    """To spare the SD card, a day's later rounds are stored only while sources are changing."""
    from locant.learning.round import learn  # Only learning needs scipy.

    stored = site.learned.get(mode)
    before = read_learned(stored)
    outcome, after = learn(surveyed_map(site, mode)[0], before, scans, period)
    changing = any(each.changed_on == period.last_day for each in after.sources)
    if (outcome == "learned" and (period.days or changing)) or _states(after) != _states(before):
        site.learned.replace(mode, stored, pack(after))
    return outcome


def rename_learned(site: Site, old: str, new: str) -> bool:
    """Says whether anything was learned under the old name."""
    found = False
    for mode in site.mapped_modes():
        learned = read_learned(stored := site.learned.get(mode))
        if learned and old != new and any(each.name == old for each in learned.sources):
            found |= site.learned.replace(mode, stored, pack(learned.renamed(old, new)))
    return found


def _mode_that_hears(site: Site, table: Scans) -> Mode | None:
    """Of a site with both modes, the one whose map has more of a table's sources."""
    if len(modes := site.mapped_modes()) < 2:
        return None
    heard = table.heard_sources
    return max(modes, key=lambda m: len(heard & {*site_locator(site, m, DEFAULT_METHOD).sources}))


def _periods(table: Scans, today: date) -> Iterator[tuple[Period, Scans]]:
    """Each day's scans in order, and then those without a date."""
    time_s = table.labels.time_s
    dated = np.flatnonzero(time_s >= _EARLIEST_DATE_S)
    for rows in groups((time_s[dated] // _DAY_S).astype(np.intp)):
        day = datetime.fromtimestamp(time_s[dated[rows[0]]], UTC).date()
        yield Period(day, 1), table.take(dated[rows])
    if len(dated) < len(table):
        yield Period(today, UNDATED_DAYS), table.take(~(time_s >= _EARLIEST_DATE_S))


def _states(learned: Learned | None) -> set[tuple[str, str]]:
    """What users are told: each source that changed and how, and whether the map is unanchored."""
    if learned is None:
        return set()
    states = {(s.name, "gone" if s.gone_on else s.change or "") for s in learned.sources}
    return {each for each in states | {("", "unanchored" * bool(learned.unanchored_on))} if each[1]}


def _news(before: Learned | None, after: Learned) -> str:
    counts = Counter(state for _, state in _states(after) - _states(before))
    words = {"new": "new", "gone": "gone", "moved": "moved", "power": "changed in power"}
    news = ", ".join(f"{counts[state]:,} {word}" for state, word in words.items() if counts[state])
    return f"Sources: {news}." if news else "No source has changed."
