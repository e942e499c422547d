"""How many suggestions may be asked for. Apart from the work, so that a refusal loads nothing."""

from locant_common.errors import LocantError

DEFAULT_COUNT = 5  # A few minutes' work, and as many pins as a phone shows clearly.
MAX_COUNT = 500  # A day's work, at a minute for each.


def checked_count(count: int) -> int:
    if not 1 <= count <= MAX_COUNT:
        raise LocantError(f"Cannot suggest {count} places. Give a count from 1 to {MAX_COUNT}.")
    return count
