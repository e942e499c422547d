"""Which characters a name or a message may hold."""

import re

_NONCHARACTERS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
# Not `str.isprintable`: it also refuses spaces and joiners that people's names need, and every
# character that is newer than Python.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f"  # Control codes, which a terminal obeys.
    "\u2028\u2029"  # Line and paragraph separators.
    "\u202a-\u202e\u2066-\u2069"  # These reverse the text that follows the name.
    "\ud800-\udfff"  # Bytes of a file name or an argument that are not UTF-8.
    f"\ufdd0-\ufdef{_NONCHARACTERS}]"  # A broker may drop a client for these (MQTT 3.1.1, 1.5.3).
)
_LATIN_1_BYTES = range(0xDCA0, 0xDD00)  # As Python holds them where they are not UTF-8 (PEP 383).


def is_printable(text: str) -> bool:
    return not _UNSAFE.search(text)


def printable(text: str) -> str:
    """The text, with an escape such as `\\n` for each unsafe character. Latin-1 is read as such."""
    return _UNSAFE.sub(lambda match: _shown(match[0]), text)


def _shown(character: str) -> str:
    if ord(character) in _LATIN_1_BYTES:
        return chr(ord(character) & 0xFF)
    return character.encode("unicode_escape").decode()
