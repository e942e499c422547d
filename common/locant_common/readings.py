"""What a signal reading means, wherever it comes from."""

import re
from functools import lru_cache
from typing import Literal

Mode = Literal["mobile", "fixed"]

# Listened for and not heard. A source that could not have been heard is None instead.
SILENT_DBM = -100.0
# Radiotap's signed byte ends here, and no receiver works above a milliwatt.
WEAKEST_DBM = -127.0
STRONGEST_DBM = 0.0

_MAC = re.compile(
    r"[0-9a-f]{12}"
    r"|[0-9a-f]{4}([.-][0-9a-f]{4}){2}"
    r"|[0-9a-f]{6}-[0-9a-f]{6}"
    r"|[0-9a-f]{1,2}([-:._ ][0-9a-f]{1,2}){5}"
)


def parse_mac(text: str) -> str | None:
    """Return any usual spelling of a MAC as `aa:bb:cc:dd:ee:ff`, or None if it is no MAC."""
    text = text.strip().lower()
    if not _MAC.fullmatch(text):
        return None
    digits = "".join(group.zfill(2) for group in re.split(r"[-:._ ]", text))
    return bytes.fromhex(digits).hex(":")


@lru_cache(maxsize=16_384)
def source_key(name: str) -> str:
    """The one spelling under which a source is stored and matched: MAC form, or lower case."""
    return parse_mac(name) or name.strip().lower()
