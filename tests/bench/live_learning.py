"""A running positioner that learns: through a turnover of its sources, and what learning costs.

`python -m tests.bench.live_learning turnover` runs the first part alone, and `... cost 10` the
second, with each run half as long.
"""

import shutil
import sys
import time
from contextlib import suppress
from datetime import date
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from locant import Locator
from locant.evaluation.scores import score
from locant.operations.files import open_locator
from locant.operations.importing import import_files
from locant.operations.learning import learn_from_files
from locant.storage.site import Site
from tests.bench.service import DEVICES, Fleet, closed_loop, cpu_s, paced, positioner, resident_mb
from tests.bench.trials import turnover
from tests.commands import saved
from tests.service.live import serving
from tests.service.traffic import background_jobs, learning_process, served_errors_m, traffic
from tests.support import Mosquitto, shared, wait_for

SITE = "cetc331"
TURNOVER_EVERY_S = 2
ROUNDS_PER_STAGE = 2  # The first may still hold scans of the stage before.
COST_EVERY_S = 5
DEFAULT_EVERY_S = 3600
TURNS = 3  # Of the runs without rounds, as CPU time moves with the machine's other work.
LONG_RUN = 9  # The run with rounds is so many times as long as those.
LOOK_EVERY_S = 0.05
SWAP_S = 1.0  # After a background job has ended, its map is still being taken in.


def go_through(site, broker, stages):
    for scans in stages:
        with traffic(broker, scans):
            for _ in range(ROUNDS_PER_STAGE):
                before = site.revision().learned
                wait_for(lambda before=before: site.revision().learned != before, 120)


def live_turnover(folder):
    trial, flags = turnover(SITE), ("--learn-every", TURNOVER_EVERY_S)
    site = Site(folder / "live.locant", create=True)
    site.surveys.import_runs([("survey", "mobile", trial.survey)])
    by_command = shutil.copy(site.path, folder / "command.locant")
    with Mosquitto(folder) as broker, (folder / "log").open("w") as log:
        with serving(site.path, broker, *flags, stderr=log) as process:
            go_through(site, broker, trial.traffic[:2])
            with traffic(broker, trial.traffic[2]):
                wait_for(lambda: learning_process(process), 120)
                process.kill()
        with serving(site.path, broker, *flags, stderr=log) as process:
            go_through(site, broker, trial.traffic[2:])
            wait_for(lambda: background_jobs(process))
            wait_for(lambda: not background_jobs(process), 120)
            time.sleep(SWAP_S)
            served = open_locator(site.path)  # Before the test's scans can be learned from.
            served_m = served_errors_m(broker, trial.test)

    tables = [saved(folder / f"{n}.csv", scans) for n, scans in enumerate(trial.traffic)]
    list(learn_from_files(by_command, tables, date.today()))
    maps = {
        "A whole new survey": Locator(trial.resurvey),
        "`locant learn`": open_locator(by_command),
        "`locant serve`, killed midway": served,
    }
    truth, surveyed = trial.test.labels, trial.survey.labels
    scores = {name: score(m.locate_many(trial.test), truth, surveyed) for name, m in maps.items()}
    print(f"| `turnover` on {SITE} | Mean error | Ratio | Unknown | Floor hits | In the radius |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, each in scores.items():
        ratio = each.mean_m / scores["A whole new survey"].mean_m
        print(
            f"| {name} | {each.mean_m:.2f} m | {ratio:.2f}x | {each.unknown} of {each.scans} "
            f"| {each.floor_hit:.0%} | {each.coverage:.0%} |"
        )
    frozen = score(Locator(trial.survey).locate_many(trial.test), truth, surveyed)
    print(
        f"\nThrough the broker, the same scans: mean error {np.nanmean(served_m):.2f} m, "
        f"and {np.isnan(served_m).sum()} unknown. With no learning, {frozen.unknown} are.\n"
    )


class Look(NamedTuple):
    """At the positioner, at one moment."""

    time_s: float
    resident_mb: float
    file_mb: float
    learning: int | None  # The id of the process that does.
    job_peak_mb: float  # Of its background job so far, or 0 if it has none.


class Run(NamedTuple):
    main_cores: float
    children_cores: float
    lost: int
    sent_s: np.ndarray
    latencies_ms: np.ndarray
    looks: list[Look]


def job_peak_mb(process):
    peaks_kb = [0]
    for pid in background_jobs(process):
        with suppress(OSError, IndexError):  # It has just ended.
            status = Path(f"/proc/{pid}/status").read_text()
            peaks_kb.append(int(status.split("VmHWM:")[1].split()[0]))
    return max(peaks_kb) * 1024 / 1e6


def under_load(site_path, fleet, seconds, *flags):
    looks = []
    with positioner(site_path, *flags) as (process, wire, _):

        def look(elapsed_s):
            if elapsed_s >= len(looks) * LOOK_EVERY_S:
                sizes_mb = resident_mb(process), site_path.stat().st_size / 1e6
                job = learning_process(process), job_peak_mb(process)
                looks.append(Look(time.monotonic(), *sizes_mb, *job))

        def used_s():
            return np.array([cpu_s(process), cpu_s(process, children=True)])

        closed_loop(wire, fleet, 5 * DEVICES)
        before_s = used_s()
        sent_s, answered_s = paced(wire, fleet, seconds, look)
        cores, lost = (used_s() - before_s) / seconds, seconds * DEVICES - len(sent_s)
    return Run(*cores, lost, sent_s, (answered_s - sent_s) * 1000, looks)


def cost(folder, seconds):
    site_path, fleet = folder / "uji.locant", Fleet()
    import_files(site_path, [shared("data", "uji", "survey.csv.gz")])
    turns = [
        [under_load(site_path, fleet, seconds, flag) for flag in ("--no-learn", "--learn")]
        for _ in range(TURNS)
    ]
    off, sampling = (
        sorted(runs, key=attrgetter("main_cores"))[TURNS // 2] for runs in zip(*turns, strict=True)
    )
    long_s = LONG_RUN * seconds
    often = under_load(site_path, fleet, long_s, "--learn-every", COST_EVERY_S)
    print(f"| {DEVICES:,} devices at 1 Hz | Main process | Children | More CPU | p99 | Lost |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, run in {
        f"`--no-learn`, median of {TURNS}": off,
        f"Between rounds, median of {TURNS}": sampling,
        f"`--learn-every {COST_EVERY_S}`": often,
    }.items():
        more = (run.main_cores + run.children_cores) / off.main_cores - 1
        print(
            f"| {name} | {run.main_cores:.3f} cores | {run.children_cores:.3f} cores | {more:+.0%} "
            f"| {np.percentile(run.latencies_ms, 99):.0f} ms | {run.lost} |"
        )
    pairs = (f"{on.main_cores / without.main_cores - 1:+.0%}" for without, on in turns)
    print(f"\nMore CPU between rounds, turn by turn: {', '.join(pairs)}.")

    looks = often.looks
    # A round that is still running has not yet counted toward the children's CPU time.
    rounds = len({each.learning for each in looks} - {None, looks[-1].learning})
    if not rounds:
        sys.exit("No round of learning ended. Run this for longer, or on a quieter machine.")
    main_s = max(often.main_cores - sampling.main_cores, 0) * long_s / rounds
    children_s = often.children_cores * long_s / rounds
    hourly = (sampling.main_cores + (main_s + children_s) / DEFAULT_EVERY_S) / off.main_cores - 1
    busy_s = np.array([-np.inf, *(each.time_s for each in looks if each.job_peak_mb)])
    during = often.sent_s - busy_s[busy_s.searchsorted(often.sent_s) - 1] < SWAP_S
    p99, slowest = np.percentile(often.latencies_ms[during], [99, 100])
    tenths = np.array_split(np.array([(each.resident_mb, each.file_mb) for each in looks]), 10)
    memory_mb, file_mb = np.transpose([each.max(axis=0) for each in tenths])
    print(
        f"{rounds} rounds in {long_s} s. Each, with the loading of its map, took "
        f"{children_s:.1f} CPU seconds in children and {main_s:.2f} in the main process, and a "
        f"child at most {max(each.job_peak_mb for each in looks):.0f} MB.\n"
        f"It follows that a round an hour takes {hourly:+.1%} CPU.\n"
        f"Of the {during.sum():,} windows sent during rounds: p99 {p99:.0f} ms, "
        f"slowest {slowest:.0f} ms.\n"
        f"Most resident MB by tenths: {' '.join(f'{each:.0f}' for each in memory_mb)}\n"
        f"The site file's MB by tenths: {' '.join(f'{each:.1f}' for each in file_mb)}"
    )


def main(part=None, seconds=20):
    with TemporaryDirectory() as name:
        if part != "cost":
            live_turnover(Path(name))
        if part != "turnover":
            cost(Path(name), int(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
