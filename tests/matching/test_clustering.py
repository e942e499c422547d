from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

from locant.matching.dbscan import NOISE, count_clusters, dbscan
from locant.model.radio_map import RadioMap
from locant.model.sec import enclosing_circles, sec_clusters
from tests.matching.sites import Hall

# Grids bring the hard cases: repeats, points in a line, right angles and four on a circle.
grid_points = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=14)


def brute_force_circle(xy):
    centres = [xy[0], *((a + b) / 2 for a, b in combinations(xy, 2))]
    for a, b, c in combinations(xy, 3):
        sides = np.array([b - a, c - a])
        if abs(np.linalg.det(sides)) > 1e-9:
            centres.append(a + np.linalg.solve(sides, (sides**2).sum(axis=1) / 2))
    radii = cdist(centres, xy).max(axis=1)
    return centres[radii.argmin()], radii.min()


@settings(max_examples=300)
@given(grid_points, st.sampled_from([0.1, 1, 1.2]), st.sampled_from([0, 4_864_900]), st.booleans())
def test_circles_agree_with_brute_force(points, step, origin, jitter):
    xy = np.array(points, float) * step
    xy += jitter * np.random.default_rng(len(xy)).normal(0, step, xy.shape)
    cluster = np.arange(len(xy)) // 11
    centres, radii = enclosing_circles(xy + origin, cluster)
    for n in range(cluster.max() + 1):
        centre, radius = brute_force_circle(xy[cluster == n])
        np.testing.assert_allclose([*centres[n] - origin, radii[n]], [*centre, radius], atol=1e-6)


@settings(max_examples=200)
@given(grid_points, st.sampled_from([0.5, 1, 1.5, 2.1]), st.integers(1, 4))
def test_dbscan_agrees_with_scikit_learn(points, eps, min_points):
    distances = cdist(points, points)
    expected = DBSCAN(eps, min_samples=min_points, metric="precomputed").fit_predict(distances)
    labels = dbscan(distances, eps, min_points)
    renumbered = np.searchsorted(np.unique(labels[labels != NOISE]), labels)
    assert np.where(labels == NOISE, -1, renumbered).tolist() == expected.tolist()
    assert count_clusters(labels) == expected.max() + 1


def test_dbscan_follows_a_long_chain():
    along = np.arange(33.0)[:, None]
    assert set(dbscan(cdist(along, along), 1, 2)) == {0}


def test_sec_is_seeded_and_leaves_points_with_their_nearest_centre():
    xy = np.random.default_rng(1).uniform(0, 100, (400, 2))
    cluster = sec_clusters(xy)
    assert cluster.max() + 1 == 20
    assert (cluster == sec_clusters(xy)).all()
    assert (cluster != sec_clusters(xy, seed=1)).any()
    assert (cdist(xy, enclosing_circles(xy, cluster)[0]).argmin(axis=1) == cluster).all()


def test_each_floor_is_clustered_alone():
    radio_map = RadioMap.of(Hall(floors=3).survey())
    assert len(radio_map.places) == 3 * 13**2
    assert len(set(zip(radio_map.places.cluster, radio_map.places.level, strict=True))) == 3 * 13
    assert radio_map.places.cluster.max() + 1 == 3 * 13
