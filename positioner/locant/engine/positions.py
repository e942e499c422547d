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
    jumped: dict[Track, bool] = {}  # Whether the track jumped at the scan that follows.
    for round_ in reversed(rounds):
        backward, smoothed_m = _step_back(position_filter, round_, later)
        for n, (row, track, step) in enumerate(
            zip(round_.rows, round_.tracks, round_.steps, strict=True)
        ):
            if n in smoothed_m:
                fixes[row] = _moved(fixes[row], smoothed_m[n])
            if step.action == "correct":
                later[track] = backward[n], step.gap_s
            elif step.action == "start":
                later.pop(track, None)
            elif jumped.get(track):  # The scan that was skipped was right.
                fixes[row] = round_.own[n]
            jumped[track] = step.jumped
    return fixes


def _step_back(
    position_filter: PositionFilter, round_: Round, later: dict[Track, tuple[Floats, float]]
) -> tuple[dict[int, Floats], dict[int, complex]]:
    """By place in the round: the backward states, and the positions of scans with later ones."""
    tracks, measurement = round_.tracks, round_.measurement
    used = [n for n, state in enumerate(round_.states) if state is not None]
    backward, smoothed_m = dict[int, Floats](), dict[int, complex]()
    if ends := [n for n in used if tracks[n] not in later]:
        started = position_filter.start(of_devices(measurement, ends))
        backward |= zip(ends, started.packed(), strict=True)
    if inner := [n for n in used if tracks[n] in later]:
        states, gaps_s = zip(*(later[tracks[n]] for n in inner), strict=True)
        predicted = position_filter.predict(states, np.array(gaps_s))
        forward = Mixture.unpacked([round_.states[n] for n in inner])
        means_m = position_filter.smoothed_m(forward, predicted).tolist()
        smoothed_m |= zip(inner, means_m, strict=True)
        scans = of_devices(measurement, inner)
        corrected = position_filter.correct(predicted, scans, np.array(gaps_s))
        backward |= zip(inner, corrected.packed(), strict=True)
    return backward, smoothed_m


def _moved(tracked: Fix, smoothed_m: complex) -> Fix:
    """Where the later scans disagree with the earlier ones, the circle holds both opinions."""
    radius_m = tracked.radius_m and hypot(tracked.radius_m, abs(smoothed_m - position_m(tracked)))
    return tracked._replace(x_m=smoothed_m.real, y_m=smoothed_m.imag, radius_m=radius_m)
