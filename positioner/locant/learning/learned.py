"""What traffic has taught: statistics by place and source, with no device, order or time of day."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, NamedTuple, Self

import msgspec
import numpy as np

from locant.matching.extended.placed_traffic import PlacedTraffic
from locant.model.arrays import Flags, Singles
from locant.model.places import Places
from locant.model.propagated import merged
from locant.model.signal_model import Entries
from locant.survey.scans import Texts
from locant.survey.sources import Change

Outcome = Literal["learned", "too few places", "no fit", "unanchored"]  # Of a round.


class SourceRecord(msgspec.Struct, frozen=True):
    name: str
    change: Change | None = None  # Why traffic alone gives its fingerprint. None: the survey does.
    changed_on: date | None = None
    shift_db: float = 0.0  # At that change: the mean for `power`, and the RMS for `moved`.
    heard_days: int = 0  # Since then.
    missed: float = 0.0  # At how many places it should have been heard since it last was.
    gone_on: date | None = None  # The day on which it was retired, if it is.
    absent_days: int = 0  # Since then.


class Anchors(NamedTuple):
    """Each point's strongest surveyed source. They tell whether a later survey is of these axes."""

    source: Texts
    mean_dbm: Singles


@dataclass(frozen=True, slots=True)
class Learned:
    """The site file keeps this, so a change to its fields or their types needs a migration."""

    places: Places
    anchors: Anchors
    sources: tuple[SourceRecord, ...]
    entries: Entries  # By those places and sources. An entry's evidence is that of Eq. 34.
    survey_checksum: int  # Of the survey's map that was refined.
    placed: PlacedTraffic | None = None  # What corrects a map of placed sources.
    learned_on: date | None = None
    unanchored_on: date | None = None  # Since when no traffic has fitted the map at all.

    @property
    def relearned(self) -> Flags:
        """For each source, whether traffic alone gives its fingerprint."""
        return np.array([each.change is not None for each in self.sources], bool)

    def with_sources(self, records: list[SourceRecord]) -> Self:
        """Entries follow their sources by name. Those of a source that is left out are dropped."""
        number = {record.name: n for n, record in enumerate(records)}
        source = np.array([number.get(each.name, -1) for each in self.sources], np.int32)
        entries = self.entries._replace(source=source[self.entries.source])
        entries = merged([entries.take(entries.source >= 0)])
        return replace(self, sources=tuple(records), entries=entries)

    def without_refinements(self) -> Self:
        return replace(self, entries=self.entries.take(self.relearned[self.entries.source]))

    def renamed(self, old: str, new: str) -> Self:
        """`new` takes the fingerprint of `old`, and is in service."""
        rest = self.with_sources([each for each in self.sources if each.name != new])
        back = {"name": new, "missed": 0.0, "gone_on": None, "absent_days": 0}
        records = (msgspec.structs.replace(s, **back) if s.name == old else s for s in rest.sources)
        names = np.where(self.anchors.source == old, new, self.anchors.source)
        anchors = self.anchors._replace(source=names)
        return replace(rest, anchors=anchors, sources=tuple(records), unanchored_on=None)
