"""Of two daemons with one name, the one that started later gives way."""

SAME_AGE_S = 0.5  # More than a message takes to arrive.


def started_later(boot: str, uptime_s: float, other_boot: str, other_uptime_s: float) -> bool:
    """Whether we must give way. Between two of about the same age, their random ids decide.

    A late message only makes its sender seem younger, so the two never both give way.
    """
    return other_uptime_s - uptime_s > (-SAME_AGE_S if other_boot < boot else SAME_AGE_S)
