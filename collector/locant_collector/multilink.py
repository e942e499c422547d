"""Whose link addresses are whose, from the frames with which a Wi-Fi 7 device joins a network.

Those frames are not encrypted. Their Basic Multi-Link element (IEEE 802.11be) holds the device's
own address, its MLD address, and in an association request those of its other links too.
"""

from collections.abc import Iterator
from typing import NamedTuple

from locant_collector.radiotap import body_at

_ASSOCIATION, _REASSOCIATION, _AUTHENTICATION = 0x00, 0x20, 0xB0
_FIXED_FIELD_BYTES = {_ASSOCIATION: 4, _REASSOCIATION: 10}
_EXTENSION, _FRAGMENT, _MULTI_LINK = 255, 242, 107
_TYPE_MASK, _BASIC = 0x07, 0
_STATION_PROFILE, _HAS_ADDRESS = 0, 0x20
# SAE's fields come first and have no stated length, but here the element always starts like this.
_IN_AUTHENTICATION = bytes((_EXTENSION, 10, _MULTI_LINK, _BASIC, 0, 7))


class Announcement(NamedTuple):
    mld_address: bytes
    other_links: list[bytes] | None  # Beside the sender's. None if the frame does not list them.


def announcement(data: bytes) -> Announcement | None:
    """What a frame of the kind JOINING says of its sender, if that is a multi-link device."""
    start = int.from_bytes(data[2:4], "little")
    body = data[body_at(data, start) :]
    if data[start] == _AUTHENTICATION:
        address = body.partition(_IN_AUTHENTICATION)[2][:6]
        return Announcement(address, None) if len(address) == 6 else None
    for tag, value in _elements(body[_FIXED_FIELD_BYTES[data[start]] :]):
        # After the extension's number: two bytes of control, and the common info with its length.
        is_long_enough = tag == _EXTENSION and len(value) >= 10
        if is_long_enough and value[0] == _MULTI_LINK and value[1] & _TYPE_MASK == _BASIC:
            return Announcement(value[4:10], list(_link_addresses(value[3 + value[3] :])))
    return None


def _link_addresses(subelements: bytes) -> Iterator[bytes]:
    for tag, profile in _elements(subelements):
        # Two bytes of control and one of length come before the address.
        if tag == _STATION_PROFILE and len(profile) >= 9 and profile[0] & _HAS_ADDRESS:
            yield profile[3:9]


def _elements(data: bytes) -> list[tuple[int, bytes]]:
    """Each element's tag and value. One of over 255 bytes comes in fragments, which are joined."""
    elements: list[tuple[int, bytes]] = []
    at = 0
    while at + 2 <= len(data):
        tag, end = data[at], at + 2 + data[at + 1]
        value, at = data[at + 2 : end], end
        if tag == _FRAGMENT and elements:
            tag, before = elements.pop()
            value = before + value
        elements.append((tag, value))
    return elements
