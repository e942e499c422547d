"""A survey as reference points, in clusters."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from locant.model.arrays import Indices, numbered_rows
from locant.model.places import Places
from locant.model.sec import sec_clusters
from locant.survey.scans import Floats, Scans, Texts
from locant_common.errors import LocantError

Label = TypeVar("Label", bound=Hashable)

SAME_SPOT_M = 0.01  # Coordinates that round to the same centimetre were typed for one spot.


@dataclass(frozen=True, slots=True)
class RadioMap:
    """Scans taken at one spot, on one level and in one room, make a reference point.

    A scan with only a room is a point of its own, since a room is no single spot, and the room is
    its cluster. Points are in order of level and cluster, so each cluster is a slice.
    """

    survey: Scans  # The scans that have a place.
    point: Indices  # Of each of those scans.
    places: Places

    @classmethod
    def of(cls, survey: Scans, point_size_m: float = SAME_SPOT_M) -> Self:
        """A spot is a square of `point_size_m`, and its point lies at the mean of its scans."""
        if not (placed := survey.labels.placed).all():
            survey = survey.take(placed)
        if not len(survey):
            raise LocantError(
                "The survey has no scan with a place. Give scans x and y, or a room, or both."
            )
        if np.isnan(survey.rss_dbm).all():
            raise LocantError("No source was heard in the survey. Check its readings, in dBm.")
        labels = survey.labels
        levels, scan_level = _numbered(zip(labels.building, labels.floor, strict=True))
        rooms, scan_room = _numbered(labels.room)
        xy_m = np.where(np.isfinite(labels.x_m + labels.y_m)[:, None], labels.xy_m, np.nan)
        spot = _spots(xy_m / point_size_m, scan_level)
        # A scan without a room takes the one that other scans at its spot have.
        named, spot_room = labels.room != "", np.zeros(spot.max() + 1, np.intp)
        spot_room[spot[named]] = scan_room[named]
        scan_room = np.where(named, scan_room, spot_room[spot])
        _, first, point = np.unique(spot * len(rooms) + scan_room, True, True)
        offsets_m = (xy_m - xy_m[first[point]]).T  # So that equal coordinates stay exact.
        means_m = np.column_stack([np.bincount(point, axis) for axis in offsets_m])
        xy_m = xy_m[first] + means_m / np.bincount(point)[:, None]
        level, room = scan_level[first], scan_room[first]
        cluster = _clusters(xy_m, level, room)
        order = np.argsort(cluster, kind="stable")
        places = Places(
            xy_m[order],
            level[order],
            room[order],
            cluster[order],
            floors=_names(floor for _, floor in levels),
            buildings=_names(building for building, _ in levels),
            rooms=_names(rooms),
        )
        return cls(survey, np.argsort(order)[point], places)

    @property
    def heard_sources(self) -> Indices:
        heard = self.survey.columns[~np.isnan(self.survey.rss_dbm)]
        return np.flatnonzero(np.bincount(heard))

    @property
    def cluster_starts(self) -> Indices:
        return np.append(0, np.bincount(self.places.cluster).cumsum())

    def mean(self, values: Floats) -> csr_array:
        """(points, sources) means of one value per stored reading, in which silence counts as 0.

        Unmeasured readings are left out, and a source never measured at a point comes out as 0.
        """
        unmeasured = np.isnan(self.survey.rss_dbm)
        means = self._sum(np.where(unmeasured, 0, values))
        rows = np.repeat(np.arange(len(self.places)), np.diff(means.indptr))
        counts = np.bincount(self.point)[rows]
        if unmeasured.any() and means.nnz:
            counts = counts - self._sum(unmeasured.astype(float))[rows, means.indices]
        means.data /= counts
        return means

    def unmeasured(self) -> csr_array:
        """(points, sources): 1 where none of a point's scans measured the source."""
        counts = self._sum(np.isnan(self.survey.rss_dbm).astype(float))
        counts.data[counts.data < np.repeat(np.bincount(self.point), np.diff(counts.indptr))] = 0
        counts.eliminate_zeros()
        return counts.sign()

    def _sum(self, values: Floats) -> csr_array:
        survey, scans = self.survey, len(self.survey)
        table = csr_array((values, survey.columns, survey.starts), (scans, len(survey.sources)))
        sums = csr_array((np.ones(scans), (self.point, np.arange(scans)))) @ table
        sums.sort_indices()
        return sums


def _numbered(labels: Iterable[Label]) -> tuple[list[Label], Indices]:
    """The distinct labels, sorted so that the order of the scans has no say, and each one's.

    A blank label is the first.
    """
    given = list(labels)
    distinct = sorted(set(given), key=str)
    number = {label: index for index, label in enumerate(distinct)}
    return distinct, np.array([number[label] for label in given])


def _names(labels: Iterable[str]) -> Texts:
    return np.array([label or None for label in labels], object)


def _spots(xy: Floats, level: Indices) -> Indices:
    """Number the scans by level and rounded coordinates. One without coordinates is alone."""
    alone = np.where(np.isnan(xy[:, 0]), np.arange(len(level)), -1)
    return numbered_rows(level, alone, *np.nan_to_num(xy).round().T)


def _clusters(xy_m: Floats, level: Indices, room: Indices) -> Indices:
    """Cluster numbers that rise with the level. The points come in order of level."""
    cluster = -1 - room
    placed = np.flatnonzero(~np.isnan(xy_m[:, 0]))
    for points in np.split(placed, np.flatnonzero(np.diff(level[placed])) + 1):
        if len(points):
            cluster[points] = sec_clusters(xy_m[points])
    return numbered_rows(level, cluster)
