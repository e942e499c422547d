"""Running the position filter over many devices' scans: forwards, and backwards to smooth."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import numpy as np

from locant.matching.fix import Fix
from locant.survey.scans import Floats
from locant.tracking.position_filter import (
    Candidates,
    Measurement,
    Mixture,
    PositionFilter,
    of_devices,
)
from locant.tracking.track import Step, Track, position_m


class Round(NamedTuple):
    """One scan with coordinates for each of some devices, and what the filter made of them."""

    rows: list[int]
    tracks: Sequence[Track]
    own: Sequence[Fix]  # Each scan's own fix.
    steps: Sequence[Step]
    measurement: Measurement
    states: Sequence[Floats | None]  # After the scan; None if it was skipped.


def filtered(
    position_filter: PositionFilter,
    rows: list[int],
    scanned: Sequence[tuple[Track, Fix, float]],
    candidates: Candidates,
) -> tuple[list[Fix], Round]:
    """Take in one scan of each track, given as its own fix and its time."""
    tracks, own, times_s = zip(*scanned, strict=True)
    steps = list(map(Track.admit, tracks, own, times_s))
    actions, gaps_s, _, own_m, variances_m2 = zip(*steps, strict=True)
    measurement = Measurement(*candidates, np.array(own_m), np.array(variances_m2))
    fixes, states = list(own), list[Floats | None]([None] * len(own))
    for action in set(actions):
        chosen = [n for n, each in enumerate(actions) if each == action]
        if action == "skip":
            for n in chosen:
                fixes[n] = tracks[n].held_against(own[n])
            continue
        if action == "start":
            posterior = position_filter.start(of_devices(measurement, chosen))
            means_m = measurement.fix_m[chosen]  # With nothing to add, the fix is the scan's own.
        else:
            gap_s = np.take(gaps_s, chosen)
            predicted = position_filter.predict([tracks[n].state for n in chosen], gap_s)
            posterior = position_filter.correct(predicted, of_devices(measurement, chosen), gap_s)
            means_m = posterior.mean_m
        for n, state, mean_m in zip(chosen, posterior.packed(), means_m.tolist(), strict=True):
            states[n] = tracks[n].state = state.copy()
            fixes[n] = tracks[n].moved_to(mean_m, own[n], steps[n])
    return fixes, Round(rows, tracks, own, steps, measurement, states)


def smoothed(
    position_filter: PositionFilter, rounds: Sequence[Round], tracked: list[Fix]
) -> list[Fix]:
    """Eq. 24: the same filter runs back from each track's end, and meets the forward one."""
    fixes = list(tracked)
    later: dict[Track, tuple[Floats, float]] = {}  # The backward state, and the gap to its scan.
    following: dict[Track, Step] = {}
    for rows, tracks, own, steps, measurement, states in reversed(rounds):
        used = [n for n, state in enumerate(states) if state is not None]
        ends, inner = (
            [n for n in used if tracks[n] not in later],
            [n for n in used if tracks[n] in later],
        )
        backward = dict[int, Floats]()
        if ends:
            backward |= zip(
                ends, position_filter.start(of_devices(measurement, ends)).packed(), strict=True
            )
        if inner:
            gaps_s = np.array([later[tracks[n]][1] for n in inner])
            predicted = position_filter.predict([later[tracks[n]][0] for n in inner], gaps_s)
            forward = Mixture.unpacked([states[n] for n in inner])
            for n, at_m in zip(
                inner, position_filter.smoothed_m(forward, predicted).tolist(), strict=True
            ):
                fixes[rows[n]] = _moved(fixes[rows[n]], at_m)
            posterior = position_filter.correct(predicted, of_devices(measurement, inner), gaps_s)
            backward |= zip(inner, posterior.packed(), strict=True)
        for n, (track, step) in enumerate(zip(tracks, steps, strict=True)):
            if step.action == "correct":
                later[track] = backward[n], step.gap_s
            elif step.action == "start":
                later.pop(track, None)
            elif track in following and following[track].jumped:  # The odd scan was right.
                fixes[rows[n]] = own[n]
            following[track] = step
    return fixes


def _moved(tracked: Fix, smoothed_m: complex) -> Fix:
    """Where the later scans disagree with the earlier ones, the circle holds both opinions."""
    radius_m = tracked.radius_m and hypot(tracked.radius_m, abs(smoothed_m - position_m(tracked)))
    return tracked._replace(x_m=smoothed_m.real, y_m=smoothed_m.imag, radius_m=radius_m)
