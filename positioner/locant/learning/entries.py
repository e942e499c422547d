"""Arithmetic on the sparse tables of a signal model."""

import numpy as np
from numpy.typing import NDArray

from locant.model.arrays import Singles
from locant.model.constants import Constants
from locant.model.signal_model import Entries, Fingerprints

Keys = NDArray[np.int64]  # Pairs of a point and a source, which sort by point.
_SOURCE_BITS = 32


def no_entries() -> Entries:
    return entries_at(np.zeros(0, np.int64), Fingerprints(*np.zeros((4, 0), np.float32)))


def _keys_of(entries: Entries) -> Keys:
    return entries.point.astype(np.int64) << _SOURCE_BITS | entries.source


def entries_at(keys: Keys, values: Fingerprints) -> Entries:
    point, source = np.divmod(keys, 1 << _SOURCE_BITS)
    columns = (np.asarray(column, np.float32) for column in values)
    return Entries(point.astype(np.int32), source.astype(np.int32), *columns)


def source_of(keys: Keys) -> Keys:
    return keys % (1 << _SOURCE_BITS)


def side_by_side(
    first: Entries, second: Entries, c: Constants, first_evidence: float = 0
) -> tuple[Keys, Fingerprints, Fingerprints]:
    """The pairs that either has, in order, and the values of each there.

    A pair that one lacks is never heard in it, and has no evidence but `first_evidence`.
    """
    # As `np.union1d`, which hashes them, and takes twenty times as long.
    keys = np.sort(np.concatenate([_keys_of(first), _keys_of(second)]), kind="stable")
    keys = keys[np.diff(keys, prepend=-1) > 0]

    def values_of(entries: Entries, evidence: float) -> Fingerprints:
        values = Fingerprints.never_heard(keys.shape, c)
        values.evidence[:] = evidence
        rows = keys.searchsorted(_keys_of(entries))
        for column, stored in zip(values, entries[2:], strict=True):
            column[rows] = stored
        return values

    return keys, values_of(first, first_evidence), values_of(second, 0)


def mixed(first: Fingerprints, second: Fingerprints, share: Singles) -> Fingerprints:
    """As if that share of the scans came from the second. The evidence is the sum."""
    heard = (1 - share) * first.detection, share * second.detection
    detection = heard[0] + heard[1]
    of_second = np.divide(heard[1], detection, out=share.astype(np.float32), where=detection > 0)
    return Fingerprints(
        first.mean_dbm + of_second * (second.mean_dbm - first.mean_dbm),
        first.variance_db2 + of_second * (second.variance_db2 - first.variance_db2),
        detection,
        first.evidence + second.evidence,
    )
