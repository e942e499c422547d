"""A site's rooms by name. A room exists once a scan is labelled with it, or it is drawn."""

import sqlite3


def room_names(
    db: sqlite3.Connection, *, except_run: int = 0, except_drawn: int = 0
) -> frozenset[str]:
    """Leave out the run or drawn room that is being renamed, so that its case can be changed."""
    query = """SELECT room FROM scans WHERE room != '' AND run != ?
               UNION SELECT name FROM rooms WHERE id != ?"""
    return frozenset(name for (name,) in db.execute(query, [except_run, except_drawn]))
