"""The rooms and levels of a site, which its scans, drawn rooms, plans and placed sources name."""

import sqlite3

from locant.survey.levels import Levels


def site_levels(db: sqlite3.Connection, *, placements: bool = True) -> Levels:
    places = "SELECT building, floor, room FROM scans UNION SELECT building, floor, name FROM rooms"
    if placements:
        places += " UNION SELECT building, floor, room FROM placements"
    return Levels(db.execute(places), db.execute("SELECT building, floor FROM plans"))


def room_names(
    db: sqlite3.Connection, *, except_run: int = 0, except_drawn: int = 0
) -> frozenset[str]:
    """Leave out the run or drawn room that is being renamed, so that its case can be changed."""
    query = """SELECT room FROM scans WHERE room != '' AND run != ?
               UNION SELECT name FROM rooms WHERE id != ?
               UNION SELECT room FROM placements WHERE room != '' """
    return frozenset(name for (name,) in db.execute(query, [except_run, except_drawn]))
