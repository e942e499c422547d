"""The command line in this process, and tables to give it."""

import csv
import io
from dataclasses import replace

from click.testing import CliRunner

from locant.cli import main
from locant.survey.scans import Labels
from locant.tables.writing import write_table


def command(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def output(*words):
    done = command(*words)
    assert done.exit_code == 0, done.output
    return done.stdout


def located(*words):
    """The rows that `locant locate` prints."""
    return list(csv.DictReader(io.StringIO(output("locate", *words))))


def saved(path, scans):
    write_table(scans, path)
    return path


def relabelled(scans, **labels):
    return replace(scans, labels=Labels.of(len(scans), **scans.labels.columns() | labels))


def imported(folder, *parts):
    """A new site file, with a run for each part."""
    folder.mkdir(exist_ok=True)
    for number, part in enumerate(parts):
        output("import", folder / "site.locant", saved(folder / f"{number}.csv", part))
    return folder / "site.locant"
