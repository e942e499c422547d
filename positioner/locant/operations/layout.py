"""Changing a site's floor plans and drawn rooms."""

from locant.operations.pictures import check_picture
from locant.storage.site import Site
from locant.survey.layout import Plan, Room
from locant_common.errors import LocantError

# Far beyond real plans at both ends: a 4,000-pixel picture of 4 cm, and one of 400 km.
METRES_PER_PX = (1e-5, 100.0)


class NoPlanError(LocantError):
    def __init__(self) -> None:
        super().__init__("That floor has no plan. Upload one first.")


def plan_image(site: Site, building: str, floor: str) -> tuple[str, bytes]:
    """A floor plan's media type and bytes."""
    image = site.layout.image(building, floor)
    if image is None:
        raise NoPlanError
    return image


def put_plan(site: Site, building: str, floor: str, image: bytes) -> Plan:
    """Set a floor's picture. One of the same size as the last keeps its scale."""
    return site.layout.put_plan(Plan(building, floor, *check_picture(image), None), image)


def set_plan_scale(site: Site, building: str, floor: str, metres_per_px: float) -> Plan:
    """This resizes the picture, and moves no room and no spot."""
    least, most = METRES_PER_PX
    if not least <= metres_per_px <= most:
        raise LocantError(
            f"{metres_per_px:g} m a pixel is no plan's scale. Give {least:g} to {most:g}: "
            "a wall's length in metres, divided by its length in pixels."
        )
    plan = site.layout.set_scale(building, floor, metres_per_px)
    if plan is None:
        raise NoPlanError
    return plan


def draw_room(site: Site, room: Room) -> int:
    """Add a room, or replace the one with its id. Gives the id."""
    import shapely  # It is large, and a service may never need it.

    if len(room.outline_m) >= 3 and not shapely.Polygon(room.outline_m).is_valid:
        raise LocantError("The outline crosses itself. Go round the room's corners in order.")
    return site.layout.put_room(room)
