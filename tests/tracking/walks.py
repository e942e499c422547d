"""Walks for the tests and the benchmark of tracking."""

from dataclasses import replace

import numpy as np

from locant import Scans


def wander(hall, scans, speed_m_s, gap_s, noise_db, pause_share=0.3):
    """Simulated: straight legs and pauses, scanned at uneven gaps."""
    rng, corners_m, times_s = hall.rng, [np.full(2, hall.side_m / 2)], [0.0]
    while times_s[-1] < scans * gap_s:
        paused = rng.random() < pause_share
        leg_m = np.zeros(2) if paused else rng.normal(0, 12, 2)
        corners_m.append(np.clip(corners_m[-1] + leg_m, 0, hall.side_m))
        moving_s = np.linalg.norm(corners_m[-1] - corners_m[-2]) / speed_m_s
        times_s.append(times_s[-1] + moving_s + (rng.uniform(5, 40) if paused else 0.01))
    time_s = gap_s * rng.uniform(0.7, 1.3, scans).cumsum()
    xy_m = np.column_stack([np.interp(time_s, times_s, axis) for axis in np.transpose(corners_m)])
    return hall.scans(xy_m, 0, noise_db, time_s=time_s)


def short_walks(hall, gap_s, noise_db, scans=80):
    """Simulated: one walk at each of several speeds, each on another day and by another radio."""
    walks = []
    for number, speed_m_s in enumerate([0.001, *np.geomspace(0.1, 1.4, 13)]):
        walk = wander(hall, scans, speed_m_s, gap_s, noise_db, pause_share=0.15)
        shifts_db = hall.rng.normal(0, 1.2, len(walk.sources))[walk.columns]
        gains_db = hall.rng.normal(hall.rng.normal(0, 4), 1, scans)[walk.rows]
        walk.labels.walk[:] = str(number)
        walks.append(replace(walk, rss_dbm=np.clip(walk.rss_dbm + shifts_db + gains_db, -99, 0)))
    return Scans.concat(walks)


def timed(scans, gap_s, break_m=12.0):
    """Rows that were taken in walking order, but have no times, as walks."""
    breaks = np.hypot(*np.diff(scans.labels.xy_m, axis=0).T) > break_m
    walk = np.append(0, breaks.cumsum()).astype(str).astype(object)
    time_s = gap_s * np.arange(len(scans), dtype=float)
    return replace(scans, labels=replace(scans.labels, walk=walk, time_s=time_s))


def dropping(scans, nth):
    return scans.take(np.arange(len(scans)) % nth != nth - 1)


def keeping(scans, nth):
    return scans.take(slice(None, None, nth))
