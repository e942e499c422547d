"""What the demo prints, line by line as results come."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from locant.demo.run import Result
from locant.demo.scene import Replacement
from locant.service.health import MapHealth

PERIOD_S = 10  # Of a row of mean errors. A shorter one shows mostly noise.
_BAR_M = 0.1  # The error for which a bar has one mark.
_LONGEST_BAR = 30

_FIX_ROW = "{:>5}  {:<27}  {:<27}  {:>7}  {:>7}  {:>10}"
_PERIOD_ROW = "{:>5}  {:<19}  {:<19}  {}"


def fix_rows(results: Iterable[Result]) -> Iterator[str]:
    """Each position beside the truth."""
    yield _FIX_ROW.format("time", "estimate", "truth", "error", "radius", "mean error")
    errors_m: list[float] = []
    for result in results:
        position, time = result.position, f"{result.walked_s:.0f} s"
        truth = _place(*result.true_m, result.true_room)
        if (error_m := result.error_m(position)) is None:
            yield _FIX_ROW.format(time, position.state, truth, "", "", "")
            continue
        errors_m.append(error_m)
        figures = (error_m, position.radius_m, fmean(errors_m))
        estimate = _place(position.x_m, position.y_m, position.room)
        metres = ("" if each is None else f"{each:.1f} m" for each in figures)
        yield _FIX_ROW.format(time, estimate, truth, *metres)


def turnover_rows(results: Iterable[Result], replacements: Sequence[Replacement]) -> Iterator[str]:
    """All devices' mean error in each period, and each replacement as it is made and learned."""
    yield f"Mean error of all carts in each {PERIOD_S} s (simulated)"
    yield _PERIOD_ROW.format("time", "without learning", "locant", "")
    coming, unlearned = list(replacements), list[Replacement]()
    period, end_s = list[Result](), PERIOD_S
    for result in results:
        if result.walked_s > end_s and period:
            yield _period_row(end_s, period)
            period, end_s = [], end_s + PERIOD_S
        period.append(result)
        if coming and result.walked_s > coming[0].walked_s:
            unlearned.append(made := coming.pop(0))
            yield f"Replaced: {' '.join(made.old)}\n      by: {' '.join(made.new)}"
        for each in [each for each in unlearned if _is_learned(each, result.map_health)]:
            unlearned.remove(each)
            yield (
                f"Learned after {result.walked_s - each.walked_s:.0f} s: locant has retired "
                f"{len(each.old)} access points, and taken in {len(each.new)} new ones."
            )
            if not (coming or unlearned):
                yield "None of the first access points is left, and nobody has surveyed anything."


def _is_learned(replacement: Replacement, health: MapHealth | None) -> bool:
    return bool(
        health
        and {*replacement.old} <= {*health.vanished}
        and {*replacement.new} <= {*health.appeared}
    )


def _period_row(end_s: float, results: Sequence[Result]) -> str:
    unlearned, _ = _mean_error([each.error_m(each.unlearned) for each in results])
    learned, mean_m = _mean_error([each.error_m(each.position) for each in results])
    bar = "#" * min(round(mean_m / _BAR_M), _LONGEST_BAR)
    return _PERIOD_ROW.format(f"{end_s:.0f} s", unlearned, learned, bar)


def _mean_error(errors_m: Sequence[float | None]) -> tuple[str, float]:
    """In words, which count the unknown fixes too, and in metres."""
    known_m = [each for each in errors_m if each is not None]
    if not known_m:
        return "all unknown", 0.0
    mean_m, unknown = fmean(known_m), 1 - len(known_m) / len(errors_m)
    return f"{mean_m:.1f} m" + f", {unknown:.0%} unknown" * bool(unknown), mean_m


def _place(x_m: float | None, y_m: float | None, room: str | None) -> str:
    return f"({x_m:4.1f}, {y_m:4.1f}) {room or ''}"
