"""The one exception that reaches users."""

from locant_common.text import printable


class LocantError(Exception):
    """A fault that the user can mend. The message names the thing, the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())  # It may quote a file's name, or its content.
