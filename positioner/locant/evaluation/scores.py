"""How good some fixes are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from locant.matching.fix import Fix
from locant.survey.scans import Floats, Labels


@dataclass(frozen=True, slots=True)
class Scores:
    """An unknown fix is scored by its best guess. What cannot be measured is None."""

    scans: int
    unknown: int
    unscored: int  # Scans with true coordinates for which not even a guess has any.
    mean_m: float | None
    rmse_m: float | None
    median_m: float | None
    p60_m: float | None
    p90_m: float | None
    max_m: float | None
    floor_hit: float | None  # The share on the right floor of the right building.
    room_hit: float | None
    coverage: float | None  # The share of true positions within `radius_m`.
    median_radius_m: float | None


def guessed_xy_m(fixes: Sequence[Fix]) -> Floats:
    guesses = [fix.guess or fix for fix in fixes]
    return np.array([(guess.x_m, guess.y_m) for guess in guesses], float).reshape(-1, 2)


def errors_m(fixes: Sequence[Fix], truth: Labels) -> Floats:
    """Horizontal errors, right floor or not. NaN where either side has no coordinates."""
    return np.asarray(np.hypot(*(guessed_xy_m(fixes) - truth.xy_m).T))


def score(fixes: Sequence[Fix], truth: Labels, surveyed: Labels) -> Scores:
    """A label is scored on the scans that have it, provided that the survey has it too."""
    guesses = [fix.guess or fix for fix in fixes]

    def hit(*names: str) -> float | None:
        asked, right = np.zeros(len(fixes), bool), np.ones(len(fixes), bool)
        for name in names:
            if (getattr(surveyed, name) != "").any():
                true = getattr(truth, name)
                asked |= true != ""
                right &= (true == "") | (true == [getattr(guess, name) for guess in guesses])
        return _mean(right[asked])

    errors = errors_m(fixes, truth)
    radii = np.array([guess.radius_m for guess in guesses], float)
    circled = ~np.isnan(errors + radii)
    scored = errors[~np.isnan(errors)]

    def percentile(values: Floats, percent: float) -> float | None:
        return float(np.percentile(values, percent)) if len(values) else None

    return Scores(
        scans=len(fixes),
        unknown=sum(fix.state == "unknown" for fix in fixes),
        unscored=int((~np.isnan(truth.x_m + truth.y_m)).sum()) - len(scored),
        mean_m=_mean(scored),
        rmse_m=float(np.sqrt(np.mean(scored**2))) if len(scored) else None,
        median_m=percentile(scored, 50),
        p60_m=percentile(scored, 60),
        p90_m=percentile(scored, 90),
        max_m=percentile(scored, 100),
        floor_hit=hit("floor", "building"),
        room_hit=hit("room"),
        coverage=_mean((errors <= radii)[circled]),
        median_radius_m=percentile(radii[circled], 50),
    )


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
