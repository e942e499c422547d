"""`locant locate`."""

import io
import sys
from pathlib import Path

import click

from locant.cli.options import FILE, method_option, mode_option, site_argument
from locant_common.readings import Mode

COLUMNS = ("state", "x_m", "y_m", "floor", "building", "room", "radius_m", "confidence")


@click.command()
@site_argument
@click.argument("scans_path", metavar="SCANS", type=FILE)
@method_option
@mode_option
@click.option("--track", is_flag=True, help="Follow each walk through its walk and time columns.")
@click.option("--guess", is_flag=True, help="Fill in the best guess on unknown rows.")
@click.option("--full-search", is_flag=True, help="Compare with every point, not by clusters.")
def locate(
    site_path: Path,
    scans_path: Path,
    method: str,
    mode: Mode | None,
    track: bool,
    guess: bool,
    full_search: bool,
) -> None:
    """Locate each row of a table of scans, and print CSV."""
    import csv

    from locant.matching.locator import Locator
    from locant.operations.files import open_locator, read_scans_for, read_survey
    from locant.service.device import position_of
    from locant.storage.database import is_site_file
    from locant.storage.site import Site
    from locant.tables.writing import spreadsheet_safe
    from locant.tracking.walks import track_walks

    if full_search:
        locator = Locator(read_survey(site_path, mode), method, full_search=True)
    else:
        locator = open_locator(site_path, method, mode)
    scans = read_scans_for(scans_path, locator.sources)
    fixes = track_walks(locator, scans) if track else locator.locate_many(scans)
    if is_site_file(site_path) and (drawn := Site(site_path).layout.rooms()):
        from locant.tracking.drawn_rooms import DrawnRooms

        fixes = DrawnRooms(drawn).applied_to(fixes)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Like every table, whatever the locale.
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(COLUMNS)
    for fix in fixes:
        shown = fix.guess._replace(state=fix.state) if guess and fix.guess else fix
        position = position_of("", shown, "")
        cells = (getattr(position, name) for name in COLUMNS)
        writer.writerow(spreadsheet_safe(c) if isinstance(c, str) else c for c in cells)
