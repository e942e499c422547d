"""Fit the tracker's constants to survey walks and simulated walks. No test walk is read.

It prints the loss of the present constants, and then searches from them, one constant at a time.
`python -m tests.bench.fit 3` makes three passes in place of one.
"""

import sys
from dataclasses import replace

import numpy as np
from msgspec import structs

from locant import Engine, Locator
from locant.model.constants import TrackingConstants
from locant.model.folds import assign_folds
from locant.model.radio_map import RadioMap
from tests.matching.sites import Hall, errors_m, public
from tests.tracking.walks import short_walks

FITTED = (
    "diffusion_m2_s", "blur", "jitter", "mode_prior", "mode_lasts_s", "scan_exponent",
    "correlation_s", "prior_exponent", "mode_exponent", "backward_exponent", "gain_sd_db",
    "small_gain_db",
)  # fmt: skip
STRETCH_S = 30  # flat's four drives each cover another part of it, so stretches are held out.


def training_walks():
    """Names, each with its weight in the loss and its pairs of a locator and walks."""
    flat = public("flat")
    stretch = (flat.labels.time_s // STRETCH_S).astype(int)
    walk = flat.labels.walk + "/" + stretch.astype(str).astype(object)
    flat = replace(flat, labels=replace(flat.labels, walk=walk))
    yield "flat's survey", 1, held_out(flat, stretch % 3, 2)
    mall = RadioMap.of(public("mall-b1"))
    yield (
        "mall-b1's survey",
        2,
        held_out(mall.survey, assign_folds(mall, 8).of_point[mall.point], 6),
    )
    halls = [(20, 10, 2.5, 1, 4), (12, 4, 2, 1, 3), (45, 30, 3, 2, 3), (30, 12, 3, 5, 4)]
    for seed, (side_m, sources, step_m, gap_s, noise_db) in enumerate(halls):
        hall = Hall(side_m, sources, seed=seed)
        hall.new_fading()
        locator = Locator(hall.survey(step_m, repeats=10, noise_db=noise_db))
        hall.new_fading()
        yield f"simulated, {side_m} m", 0.25, [(locator, short_walks(hall, gap_s, noise_db))]
    hall = Hall(20, seed=9)
    yield "simulated, by wknn", 0.25, [(Locator(hall.survey(), "wknn"), short_walks(hall, 1, 4))]


def held_out(survey, fold, folds):
    return [(Locator(survey.take(fold != n)), survey.take(fold == n)) for n in range(folds)]


def mean_errors_m(pairs, constants):
    """Tracked, and smoothed."""
    engines = [(Engine(locator, constants=constants), walks) for locator, walks in pairs]
    return [
        np.concatenate([errors_m(follow(*pair), pair[1]) for pair in engines]).mean()
        for follow in (Engine.track, Engine.smooth)
    ]


def loss(training, constants):
    """The weighted mean of the errors' logarithms, so 0.01 is a percent."""
    logs = np.log([mean_errors_m(pairs, constants) for _, _, pairs in training])
    return np.average(logs.mean(axis=1), weights=[weight for _, weight, _ in training])


def scaled(constants, name, mode, factor):
    value = np.array(getattr(constants, name))
    value[() if mode is None else mode] *= factor
    rounded = [float(f"{each:.2g}") for each in value.ravel()]
    return structs.replace(constants, **{name: rounded[0] if mode is None else tuple(rounded)})


def main():
    training, best = list(training_walks()), TrackingConstants()
    least = start = loss(training, best)
    for factor in [2, 1.6, 1.4][-int((sys.argv[1:] or [1])[0]) :]:
        for name in FITTED:
            value = getattr(best, name)
            for mode in range(len(value)) if isinstance(value, tuple) else [None]:
                for step in (factor, 1 / factor):
                    tried = scaled(best, name, mode, step)
                    if (found := loss(training, tried)) < least - 0.0005:
                        best, least = tried, found
                        break
            print(f"{name} = {getattr(best, name)}: {least - start:+.1%}", flush=True)
    for name, _, pairs in training:
        print(f"{name}: {np.round(mean_errors_m(pairs, best), 2)} m, tracked and smoothed")


if __name__ == "__main__":
    main()
