"""What a scikit-learn user would write: the yardsticks for accuracy and speed."""

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

from locant_common.readings import SILENT_DBM


class Peer:
    def __init__(self, survey):
        self.column = {source: column for column, source in enumerate(survey.sources)}
        self.sources = survey.sources

    def matrix(self, scans):
        """The features of a table of scans."""
        return self.features(scans.with_sources(self.sources).dense())

    def locate(self, scan):
        dbm = np.full((1, len(self.column)), SILENT_DBM)
        for source, reading in scan.items():
            if source in self.column:
                dbm[0, self.column[source]] = reading
        return self.model.predict(self.features(dbm))[0]

    def positions_m(self, scans):
        return self.model.predict(self.matrix(scans))


class PlainPeer(Peer):
    """The fastest: Euclidean WKNN over three of the points' mean fingerprints."""

    def __init__(self, survey):
        super().__init__(survey)
        point = points_of(survey)
        sums = np.zeros((point.max() + 1, len(survey.sources) + 2))
        np.add.at(sums, point, np.column_stack([survey.labels.xy_m, survey.dense()]))
        means = sums / np.bincount(point)[:, None]
        self.model = KNeighborsRegressor(3, weights="distance", algorithm="brute")
        self.model.fit(means[:, 2:], means[:, :2])

    def features(self, dbm):
        return dbm


class StrongPeer(Peer):
    """The literature's favourite: Sørensen WKNN over five scans, on squared strengths."""

    def __init__(self, survey):
        super().__init__(survey)
        heard = survey.take(np.diff(survey.starts) > 0)
        self.model = KNeighborsRegressor(
            5, weights="distance", algorithm="brute", metric="braycurtis"
        )
        self.model.fit(self.matrix(heard), heard.labels.xy_m)

    def features(self, dbm):
        return np.where(dbm == SILENT_DBM, 0, (np.maximum(dbm + 105, 0) / 75) ** 2)


def points_of(survey):
    """The number of each scan's reference point."""
    labels = survey.labels
    level = np.unique((labels.building + "/" + labels.floor).astype(str), return_inverse=True)[1]
    key = np.column_stack([level, labels.xy_m.round(2)])
    return np.unique(key, axis=0, return_inverse=True)[1].ravel()
