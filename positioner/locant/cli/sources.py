"""`locant sources`: the access points or fixed collectors that positions come from."""

from pathlib import Path

import click

from locant.cli.display import plain
from locant.cli.options import FILE, MODE, new_site_argument, site_argument
from locant_common.readings import Mode


@click.group()
def sources() -> None:
    """Place and rename access points and collectors. A running positioner follows at once."""


@sources.command()
@new_site_argument
@click.argument("file", type=FILE)
@click.option("--mode", type=MODE, help="Default: whichever the sources' names fit.")
def place(site_path: Path, file: Path, mode: Mode | None) -> None:
    """Say where the sources are, and get positions with no survey.

    FILE has the columns id,x,y in metres, with floor and building if need be, or id,room.
    """
    from locant.operations.sources import place_from_file

    click.echo("\n".join(place_from_file(site_path, file, mode)))


@sources.command()
@site_argument
@click.argument("names", metavar="ID...", nargs=-1, required=True)
def unplace(site_path: Path, names: tuple[str, ...]) -> None:
    """Forget where some sources are. What the survey heard of them stays."""
    from locant.operations.maps import no_map_reason
    from locant.storage.site import Site

    site = Site(site_path)
    site.placements.remove(names)
    click.echo(f"No longer placed: {', '.join(map(plain, names))}.")
    if problem := no_map_reason(site):
        click.echo(problem)


@sources.command()
@site_argument
@click.argument("old")
@click.argument("new")
def rename(site_path: Path, old: str, new: str) -> None:
    """Give a replaced access point, or a renamed collector, its old survey and placement."""
    from locant.operations.sources import rename_source
    from locant.storage.site import Site

    rename_source(Site(site_path), old, new)
    click.echo(f"{plain(old)} is now {plain(new)}.")
