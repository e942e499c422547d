"""The one exception that reaches users."""


class LocantError(Exception):
    """A fault that the user can mend. The message names the thing, the cause and the remedy."""
