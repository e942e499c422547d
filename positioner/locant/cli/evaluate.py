"""`locant evaluate`: methods side by side, on a test file or by cross-validation."""

from collections.abc import Callable
from pathlib import Path

import click

from locant.cli.options import FILE, NEW_FILE, mode_option, site_argument
from locant.matching.names import DEFAULT_METHOD, METHODS
from locant_common.options import Command
from locant_common.readings import Mode


def experiment_options(plot_help: str) -> Callable[[Command], Command]:
    """What `evaluate` and `clusters` share."""
    options = [
        site_argument,
        click.argument("test", type=FILE, required=False),
        mode_option,
        click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables."),
        click.option("--plot", type=NEW_FILE, help=plot_help),
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command()
@click.option(
    "--method",
    "methods",
    type=click.Choice([*METHODS, "all"], case_sensitive=False),
    multiple=True,
    default=[DEFAULT_METHOD],
    show_default=True,
    help="Repeat it to compare methods.",
)
@click.option("--per-point", is_flag=True, help="Average each test point's scans first.")
@click.option("--full-search", is_flag=True, help="Compare with every point, not by clusters.")
@experiment_options("Draw the errors' CDF and map in this .png, .svg or .pdf.")
def evaluate(
    site_path: Path,
    test: Path | None,
    mode: Mode | None,
    as_json: bool,
    plot: Path | None,
    methods: tuple[str, ...],
    per_point: bool,
    full_search: bool,
) -> None:
    """Measure errors, floor and room hits, radius coverage and time.

    TEST holds scans with their true places. Without it, SITE is cross-validated by point or walk,
    and rooms by run or block of time.
    """
    from locant.evaluation.error_report import report_errors
    from locant.evaluation.experiment import Experiment, evaluate_method
    from locant.evaluation.terminal import progress_bar
    from locant.operations.files import read_recorded_survey, read_scans_for

    if plot:
        from locant.evaluation.figures import check_path

        check_path(plot)
    survey = read_recorded_survey(site_path, mode)
    scans = read_scans_for(test, survey.sources) if test else None
    experiment = Experiment.of(survey, scans, per_point=per_point)
    chosen = METHODS if "all" in methods else tuple(dict.fromkeys(methods))
    with progress_bar("Evaluating", experiment.scans * len(chosen)) as advance:
        results = [evaluate_method(experiment, method, full_search, advance) for method in chosen]
    report_errors(experiment, results, per_point, as_json)
    if plot:
        from locant.evaluation.error_plot import plot_errors

        plot_errors(plot, experiment, results)
