"""`locant backup` and `locant restore`."""

from pathlib import Path

import click

from locant.cli.display import plain
from locant.cli.options import FILE, new_site_argument, site_argument


@click.command()
@site_argument
@click.argument("target", metavar="FILE|FOLDER", type=click.Path())
@click.option(
    "--keep",
    type=click.IntRange(min=1),
    metavar="N",
    help="In FOLDER, delete all but the newest N daily backups of this site.",
)
def backup(site_path: Path, target: str, keep: int | None) -> None:
    """Copy a site, less its position history. It is safe at any moment.

    In an existing FOLDER, the file is named for the site and the day.
    """
    from datetime import date

    from locant.storage.backups import back_up, back_up_daily

    path = Path(target)
    if path.is_dir():
        path = back_up_daily(site_path, path, keep, date.today())
    elif keep or target.endswith("/"):
        raise click.ClickException(f"There is no folder {plain(path)}. Make it, or mount its disk.")
    else:
        back_up(site_path, path)
    click.echo(f"Backed up to {plain(path)}.")


@click.command()
@new_site_argument
@click.argument("file", type=FILE)
def restore(site_path: Path, file: Path) -> None:
    """Put a backup's content in a site, which may be in use, damaged or missing.

    What the site held is kept beside it. A running positioner follows at once.
    """
    from datetime import datetime

    from locant.storage import restoring

    replaced = restoring.restore(site_path, file, datetime.now())
    click.echo(f"Restored {plain(site_path)} from {plain(file)}.")
    if replaced and replaced.damaged:
        click.echo(
            f"The file that was there could not be used, and is kept as {plain(replaced.path)}. "
            "It may hold position history, so delete it when you no longer need it."
        )
    elif replaced:
        click.echo(f"To undo that, restore {plain(replaced.path)}.")
