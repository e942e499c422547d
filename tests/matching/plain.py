"""The papers' methods written from their equations, on scipy and scikit-learn: the oracle."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

METRICS = ("euclidean", "cityblock", "cosine")


def fingerprints(survey):
    """Each reference point's mean dBm, coordinates and floor."""
    labels, dense, rows = survey.labels, survey.dense(), {}
    places = zip(labels.building, labels.floor, *labels.xy_m.round(2).T, strict=True)
    for row, place in enumerate(places):
        rows.setdefault(place, []).append(row)
    first = [each[0] for each in rows.values()]
    means = np.array([dense[each].mean(axis=0) for each in rows.values()])
    return means, labels.xy_m[first], labels.floor[first]


def nor(values):
    return 1 + 9 * (values - values.min()) / (np.ptp(values) or 1)


def three_distances(means, scan):
    return [nor(cdist([scan], means, metric)[0]) for metric in METRICS]


def dbscan_td(means, xy_m, scan):
    distances = three_distances(means, scan)
    sets = [np.argsort(each)[:12] for each in distances]
    if len({frozenset(each) for each in sets}) > 1:
        counts = []
        for rows, metric in zip(sets, METRICS, strict=True):
            signal, apart = cdist(means[rows], means[rows], metric), cdist(xy_m[rows], xy_m[rows])
            clustering = DBSCAN(3.1, min_samples=3, metric="precomputed")
            counts.append(clustering.fit_predict(0.7 * nor(signal) + 0.3 * nor(apart)).max())
        distances = [each for each, n in zip(distances, counts, strict=True) if n == max(counts)]
    total = np.sum(distances, axis=0)
    best = np.argsort(total)[:3]
    return np.average(xy_m[best], axis=0, weights=1 / total[best])
