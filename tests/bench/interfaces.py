"""Each command and library call on a flat, on uji and on ten times uji, start-up included."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.support import COLLECTOR, LOCANT, Mosquitto, shared

LIBRARY = "import locant, sys; site, scans = sys.argv[1:]; "
CALLS = {
    "`read_survey`": "locant.read_survey(site)",
    "`Locator`": "locant.Locator(locant.read_survey(site))",
    "`open_locator`, `locate` in a loop": (
        "list(map(locant.open_locator(site).locate, locant.read_scans(scans)))"
    ),
    "`open_locator`, `locate_many`": (
        "locant.open_locator(site).locate_many(locant.read_scans(scans))"
    ),
}


def write_tables(folder):
    """Ten times uji is ten campuses side by side, each with its own sources and its own file."""
    from locant import read_scans
    from locant.simulation.building import home
    from locant.simulation.radio import Air
    from locant.tables.writing import write_table

    air = Air(home())
    write_table(air.scans(air.building.grid_m(2), each=10), folder / "flat-0.csv")
    write_table(air.scans(air.building.grid_m(1)), folder / "flat.csv")
    survey, test = (read_scans(shared("data", "uji", f"{n}.csv.gz")) for n in ("survey", "test"))
    write_table(test, folder / "uji.csv")
    for copy in range(10):
        labels = survey.labels
        moved = replace(labels, x_m=labels.x_m + 1000 * copy, building=labels.building + "'" * copy)
        sources = tuple(f"wap{copy or ''}{source[3:]}" for source in survey.sources)
        write_table(replace(survey, sources=sources, labels=moved), folder / f"uji-{copy}.csv")


def measure(*command, until=None):
    """CPU seconds, with those of its children, and the peak resident MB of the largest."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(word) for word in command], **quiet)
    if until:
        until()
        process.send_signal(signal.SIGTERM)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def one_site(site, surveys, scans, broker):
    status = broker.client("locant/home/status")
    serve = (LOCANT, "serve", site, "--broker", broker.url, "--http", "127.0.0.1:0")
    return {
        "`import`": measure(LOCANT, "import", site, *surveys),
        "`locate`, building the map": measure(LOCANT, "locate", site, scans),
        "`locate` again": measure(LOCANT, "locate", site, scans),
        "`locate --track`": measure(LOCANT, "locate", site, scans, "--track"),
        "`evaluate` with test rows": measure(LOCANT, "evaluate", site, scans),
        "`clusters`": measure(LOCANT, "clusters", site),
        "`export`": measure(LOCANT, "export", site, "-"),
        "`backup`": measure(LOCANT, "backup", site, site.with_suffix(".backup")),
        "`restore`": measure(
            LOCANT, "restore", site.with_suffix(".new"), site.with_suffix(".backup")
        ),
        "`survey list`": measure(LOCANT, "survey", "list", site),
        "`devices list`": measure(LOCANT, "devices", "list", site),
        "`serve`, until online": measure(
            *serve, until=lambda: status.next(lambda m: m.payload == b"online", 300)
        ),
        **{
            name: measure(sys.executable, "-c", LIBRARY + call, site, scans)
            for name, call in CALLS.items()
        },
    }


def start_up():
    commands = {
        '`python -c "import click"`': (sys.executable, "-c", "import click"),
        "`locant --help`": (LOCANT, "--help"),
        "`locant-collector --help`": (COLLECTOR, "--help"),
    }
    times_s = {name: [] for name in commands}
    for _ in range(21):
        for name, command in commands.items():
            started_s = time.perf_counter()
            measure(*command)
            times_s[name].append(time.perf_counter() - started_s)
    print("| Command | Median of 21 | Ratio |\n|---|--:|--:|")
    base_s = median(next(iter(times_s.values())))
    for name, each in times_s.items():
        print(f"| {name} | {median(each) * 1000:.0f} ms | {median(each) / base_s:.1f}x |")


def main():
    start_up()
    with TemporaryDirectory() as name, Mosquitto(name) as broker:
        folder = Path(name)
        # In a child, since a child's peak memory counts ours at the moment that it starts.
        write = f"from tests.bench.interfaces import *; write_tables(Path({name!r}))"
        subprocess.run([sys.executable, "-c", write], check=True)
        sites = [
            one_site(
                folder / f"{kind}{copies}.locant",
                [folder / f"{kind}-{copy}.csv" for copy in range(copies)],
                folder / f"{kind}.csv",
                broker,
            )
            for kind, copies in (("flat", 1), ("uji", 1), ("uji", 10))
        ]
    print(
        "\n| CPU time, peak memory | Flat | uji | Ten times uji | Growth |\n|---|--:|--:|--:|--:|"
    )
    for what in sites[0]:
        cells = [f"{site[what][0]:.2f} s, {site[what][1]:.0f} MB" for site in sites]
        growth = (
            f"{ten / one:.1f}x" for one, ten in zip(sites[1][what], sites[2][what], strict=True)
        )
        print(f"| {what} | {' | '.join(cells)} | {', '.join(growth)} |")


if __name__ == "__main__":
    main()
