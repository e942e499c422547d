"""What `locant evaluate` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from locant.evaluation.experiment import Experiment, Result
from locant.evaluation.terminal import number, print_json, print_table

_ROWS = {
    "mean_m": ("Mean error (m)", ".2f"),
    "rmse_m": ("RMSE (m)", ".2f"),
    "median_m": ("Median (m)", ".2f"),
    "p60_m": ("p60 (m)", ".2f"),
    "p90_m": ("p90 (m)", ".2f"),
    "max_m": ("Max (m)", ".2f"),
    "floor_hit": ("Floor hit", ".1%"),
    "room_hit": ("Room hit", ".1%"),
    "coverage": ("Radius coverage", ".1%"),
    "median_radius_m": ("Median radius (m)", ".2f"),
    "unknown": ("Unknown scans", ",d"),
    "fix_us": ("Time per fix (µs)", ",.0f"),
    "build_s": ("Build time (s)", ".2f"),
}


def report_errors(
    experiment: Experiment, results: Sequence[Result], per_point: bool, as_json: bool
) -> None:
    figures: dict[str, dict[str, Any]] = {
        result.method: {**asdict(result.scores), "fix_us": result.fix_us, "build_s": result.build_s}
        for result in results
    }
    if as_json:
        print_json({**about(experiment), "per_point": per_point, "methods": figures})
        return
    print(heading(experiment, "points" if per_point else "scans"))
    rows = [
        [title, *(number(each[key], pattern) for each in figures.values())]
        for key, (title, pattern) in _ROWS.items()
        if any(each[key] is not None for each in figures.values())
    ]
    print_table(["", *figures], rows)
    if any(result.scores.unknown for result in results):
        print("\nAn unknown scan is scored by its best guess.")
    for result in results:
        if result.scores.unscored:
            print(
                f"{result.method}: the errors leave out {result.scores.unscored:,} of "
                f"{experiment.scans:,}, for which it has no coordinates, not even as a guess."
            )


def about(experiment: Experiment) -> dict[str, object]:
    return {
        "survey_scans": len(experiment.surveyed.x_m),
        "test_scans": experiment.scans,
        "cross_validated_by": experiment.held_out_by,
    }


def heading(experiment: Experiment, unit: str = "scans") -> str:
    scans, by = experiment.scans, experiment.held_out_by
    if by:
        return f"{scans:,} {unit}, cross-validated by {by} in {len(experiment.splits)} folds."
    return f"{scans:,} test {unit} against a survey of {len(experiment.surveyed.x_m):,} scans."
