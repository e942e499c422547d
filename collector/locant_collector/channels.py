"""Wi-Fi channel numbers and their frequencies."""

from collections.abc import Iterable, Sequence

from locant_common.errors import LocantError

FIRST_6_GHZ_MHZ = 5935
_LAST_2_GHZ_MHZ = 2484
_CENTRES_MHZ = {
    *(*range(2412, 2473, 5), 2484),
    *(*range(5160, 5721, 20), *range(5745, 5886, 20)),
    *(FIRST_6_GHZ_MHZ, *range(5955, 7116, 20)),
}


def channel_mhz(number: int) -> int:
    """The centre of a 2.4 or 5 GHz channel. 6 GHz reuses their numbers, so it goes by MHz."""
    if number == 14:
        return 2484
    return (2407 if number < 14 else 5000) + 5 * number


def is_wifi(mhz: int) -> bool:
    """Whether a frequency is in the 2.4, 5 or 6 GHz band."""
    return 2412 <= mhz <= _LAST_2_GHZ_MHZ or 5160 <= mhz <= 7115


def overlaps(mhz: int, other_mhz: int) -> bool:
    """Whether two channels differ, but are so near that frames leak from one to the other."""
    return 0 < abs(mhz - other_mhz) <= 20


def leak_free_groups(channels_mhz: Iterable[int]) -> list[list[int]]:
    """The fewest groups in which no 2.4 GHz channels overlap. The other bands' never do."""
    groups: list[list[int]] = []
    for mhz in sorted(set(channels_mhz)):
        for group in groups:
            if mhz > _LAST_2_GHZ_MHZ or not overlaps(mhz, group[-1]):
                group.append(mhz)
                break
        else:
            groups.append([mhz])
    return groups


def usual_channels(channels_mhz: Sequence[int]) -> list[int]:
    """Those that access points favour: at 6 GHz, the one in four that is preferred for scanning."""
    usual_mhz = [mhz for mhz in channels_mhz if mhz < FIRST_6_GHZ_MHZ or (mhz - 5975) % 80 == 0]
    return usual_mhz or list(channels_mhz)


def chosen_mhz(channel: int) -> int:
    """The frequency that a user means by a channel number or by MHz."""
    mhz = channel_mhz(channel) if channel <= 177 else channel
    if mhz not in _CENTRES_MHZ:
        raise LocantError(
            f"{channel} is not a Wi-Fi channel. Give a 2.4 or 5 GHz channel number, "
            "such as 6 or 36, or a frequency in MHz, such as 5975. 6 GHz needs MHz."
        )
    return mhz
