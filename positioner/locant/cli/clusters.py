"""`locant clusters`: SEC beside k-means and a grid."""

from pathlib import Path

import click

from locant.cli.evaluate import experiment_options
from locant_common.readings import Mode

MOST_HELD_OUT = 3000  # Enough for a percentile. Each scan is searched for six times over.


@click.command()
@experiment_options("Draw the clusters in this .png, .svg or .pdf.")
def clusters(
    site_path: Path, test: Path | None, mode: Mode | None, as_json: bool, plot: Path | None
) -> None:
    """Compare SEC with k-means on RSS and with a grid.

    By compactness, error and search cost. Errors are measured on TEST, or else by
    cross-validation. Also lists the points that are far apart in space and close in signal.
    """
    from locant.evaluation.cluster_comparison import cluster_each_way, compare_searches
    from locant.evaluation.cluster_report import report_clusters
    from locant.evaluation.clusterings import CLUSTERINGS, with_coordinates
    from locant.evaluation.experiment import Experiment
    from locant.evaluation.terminal import progress_bar
    from locant.operations.files import read_recorded_survey, read_scans_for

    if plot:
        from locant.evaluation.figures import check_path

        check_path(plot)
    survey = with_coordinates(read_recorded_survey(site_path, mode))
    experiment = Experiment.of(survey, read_scans_for(test, survey.sources) if test else None)
    if not test:
        experiment = experiment.sampled(MOST_HELD_OUT)
    with progress_bar("Comparing", experiment.scans * len(CLUSTERINGS)) as advance:
        by_clustering, pairs = cluster_each_way(survey)
        found = compare_searches(experiment, advance)
    report_clusters(experiment, by_clustering, pairs, found, as_json)
    if plot:
        from locant.evaluation.cluster_plot import plot_clusters

        plot_clusters(plot, by_clustering, pairs)
