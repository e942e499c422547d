"""What `locant evaluate` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from locant.evaluation.experiment import Experiment, Result
from locant.evaluation.rooms import UnscoredReason
from locant.evaluation.terminal import number, print_json, print_table
from locant_common.text import printable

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
_WHY_UNSCORED: dict[UnscoredReason, str] = {
    "only_room": "It is the survey's only room, so no other could be the answer. Survey another.",
    "too_thin": "Too thin to hold out: one fold has all of its scans. Survey more of it.",
    "not_in_survey": "Not in the survey. Survey it, or spell it as the survey does.",
    "no_test_scan": "No test scan was taken there.",
}
_MAX_ROOMS_NAMED = 20  # For each reason: about three lines of a terminal.


def report_errors(
    experiment: Experiment, results: Sequence[Result], per_point: bool, as_json: bool
) -> None:
    figures: dict[str, dict[str, Any]] = {
        result.method: {**asdict(result.scores), "fix_us": result.fix_us, "build_s": result.build_s}
        for result in results
    }
    if as_json:
        for result in results:
            figures[result.method]["rooms"] = [asdict(room) for room in result.rooms]
        print_json({
            **about(experiment),
            "per_point": per_point,
            "unscored_rooms": experiment.unscored_rooms,
            "methods": figures,
        })  # fmt: skip
        return
    print(heading(experiment, "points" if per_point else "scans"))
    rows = [
        [title, *(number(each[key], pattern) for each in figures.values())]
        for key, (title, pattern) in _ROWS.items()
        if any(each[key] is not None for each in figures.values())
    ]
    print_table(["", *figures], rows)
    if notes := list(_notes(experiment, results)):
        print("", *notes, sep="\n")


def _notes(experiment: Experiment, results: Sequence[Result]) -> Iterator[str]:
    scores = [result.scores for result in results]
    if all(each.mean_m is each.floor_hit is each.room_hit is None for each in scores):
        yield "Nothing can be scored."
    elif any(each.unknown for each in scores):
        yield "An unknown scan is scored by its best guess."
    for result in results:
        if result.scores.unscored:
            yield (
                f"{result.method}: the errors leave out {result.scores.unscored:,} of "
                f"{experiment.scans:,}, for which it has no coordinates, not even as a guess."
            )
    for reason, why in _WHY_UNSCORED.items():
        if rooms := [room for room, its in experiment.unscored_rooms.items() if its == reason]:
            names = printable(", ".join(rooms[:_MAX_ROOMS_NAMED]))
            if len(rooms) > _MAX_ROOMS_NAMED:
                names += f" and {len(rooms) - _MAX_ROOMS_NAMED:,} more, which --json names"
            yield f"Not scored: {names}. {why}"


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
