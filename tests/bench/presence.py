"""Simulated homes: collectors that miss, a phone in a pocket, and one that has left."""

from itertools import product

import numpy as np

from tests.bench.published import header, row
from tests.tracking.homes import Flat, changes, scans_to_follow, sure_share, troubles

SEEDS = 10


def main(**options):
    header(
        "Simulated flat",
        "Changes an hour, rare bursts",
        "Changes an hour, nearest misses half",
        "Scans to follow a move, median",
        "Changes in a pocket",
        "Sure outside",
        "Sure inside",
    )
    for collectors, coordinates in product((3, 5), (False, True)):
        flats = [Flat(collectors, seed) for seed in range(SEEDS)]
        found = [vars(troubles(flat, flat.locator(coordinates), **options)) for flat in flats]
        every = {name: [fixes for each in found for fixes in each[name]] for name in found[0]}
        row(
            f"{collectors} collectors, {'coordinates' if coordinates else 'rooms only'}",
            f"{np.mean([*map(changes, every['rare_bursts'])]):.2f}",
            f"{6 * np.mean([*map(changes, every['nearest_misses'])]):.2f}",
            f"{np.median([*map(scans_to_follow, every['moved'])]):.0f}",
            f"{np.mean([*map(changes, every['pocket'])]):.2f}",
            f"{sure_share(every['outside']):.1%}",
            f"{sure_share(every['nearest_misses']):.1%}",
        )


if __name__ == "__main__":
    main()
