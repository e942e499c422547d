"""A site's plans, rooms and enrolled devices."""

import secrets
from collections import Counter
from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from locant.service.service import Service
from locant.storage.site import Revision
from locant.survey.layout import Plan, Room
from locant.web.calls import Call, Id, Label, Metres, Strict, route
from locant.web.pictures import MAX_PICTURE_BYTES, check_picture
from locant_common.errors import LocantError


class Level(Struct, frozen=True, forbid_unknown_fields=True):
    building: Label = ""
    floor: Label = ""


class CachedLevel(Level, frozen=True):
    v: str = ""  # Changes with the picture, so that browsers fetch it anew.


class Scale(Strict):
    metres_per_px: Annotated[float, Meta(ge=1e-5, le=100)]


class Outline(Strict):
    name: str
    outline_m: list[tuple[Metres, Metres]]
    building: Label = ""
    floor: Label = ""


class RoomId(Struct):
    id: Id


class Enrolment(Strict):
    name: str
    macs: list[Label]


class SiteApi:
    def __init__(self, service: Service, find3_path: str) -> None:
        self._service = service
        self._site = service.site
        self._find3_path = find3_path
        self._touch_plans()

    def routes(self) -> list[Route]:
        return [
            route("GET", "/api/site", self._overview),
            route("GET", "/api/plan", self._picture),
            route("PUT", "/api/plan", self._put_plan, MAX_PICTURE_BYTES),
            route("PATCH", "/api/plan", self._set_scale),
            route("DELETE", "/api/plan", self._remove_plan),
            route("POST", "/api/rooms", self._put_room),
            route("PUT", "/api/rooms/{id}", self._put_room),
            route("DELETE", "/api/rooms/{id}", self._remove_room),
            route("POST", "/api/devices", self._enrol),
            route("DELETE", "/api/devices/{name:path}", self._remove_device),
        ]

    def revision(self, stored: Revision) -> str:
        """It changes whenever the overview does."""
        return "-".join([*map(str, stored), self._plans_revision])

    def _overview(self, _: Call) -> object:
        site, revision = self._site, self.revision(self._site.revision())
        spots: dict[Level, list[tuple[float, float, int]]] = {}
        scans_by_room = Counter[str]()
        for run, building, floor, room, x_m, y_m, scans in site.surveys.places():
            if room:
                scans_by_room[room] += scans
            if x_m is not None and y_m is not None:
                spots.setdefault(Level(building, floor), []).append((x_m, y_m, run))
        plans = {Level(plan.building, plan.floor): plan for plan in site.layout.plans()}
        rooms = site.layout.rooms()
        levels = {*plans, *spots, *(Level(room.building, room.floor) for room in rooms)}
        return {
            "name": self._service.name,
            "method": self._service.method,
            "revision": revision,
            "plans_revision": self._plans_revision,
            "find3_path": self._find3_path,
            "levels": [
                {
                    "building": level.building,
                    "floor": level.floor,
                    "plan": plans.get(level),
                    "spots": spots.get(level, []),
                }
                for level in sorted(levels, key=lambda each: (each.building, each.floor))
            ],
            "rooms": rooms,
            "scans_by_room": scans_by_room,
            "devices": site.devices.enrolled(),
            "runs": site.surveys.runs(),
        }

    def _picture(self, call: Call) -> Response:
        media_type, image = self._image(call.query(CachedLevel))
        return Response(image, media_type=media_type)

    def _put_plan(self, call: Call) -> object:
        level, picture = call.query(Level), check_picture(call.body)
        old = self._plan(level)
        same_size = old and (old.width_px, old.height_px) == picture[1:]
        scale = old.metres_per_px if old and same_size else None
        return self._store(Plan(level.building, level.floor, *picture, scale), call.body)

    def _set_scale(self, call: Call) -> object:
        level = call.query(Level)
        (_, image), plan = self._image(level), self._plan(level)
        scale = call.json(Scale).metres_per_px
        return plan and self._store(replace(plan, metres_per_px=scale), image)

    def _remove_plan(self, call: Call) -> None:
        level = call.query(Level)
        self._site.layout.remove_plan(level.building, level.floor)
        self._touch_plans()

    def _put_room(self, call: Call) -> object:
        import shapely

        drawn = call.json(Outline)
        if len(drawn.outline_m) >= 3 and not shapely.Polygon(drawn.outline_m).is_valid:
            raise LocantError("The outline crosses itself. Go round the room's corners in order.")
        number = call.query(RoomId).id if "id" in call.parameters else 0
        room = Room(drawn.name.strip(), drawn.building, drawn.floor, drawn.outline_m, number)
        return {"id": self._site.layout.put_room(room)}

    def _remove_room(self, call: Call) -> None:
        self._site.layout.remove_room(call.query(RoomId).id)

    def _enrol(self, call: Call) -> None:
        enrolment = call.json(Enrolment)
        self._site.devices.add(enrolment.name.strip(), enrolment.macs)

    def _remove_device(self, call: Call) -> None:
        self._site.devices.remove(call.parameters["name"])

    def _plan(self, level: Level) -> Plan | None:
        plans = self._site.layout.plans()
        return next((plan for plan in plans if Level(plan.building, plan.floor) == level), None)

    def _image(self, level: Level) -> tuple[str, bytes]:
        image = self._site.layout.image(level.building, level.floor)
        if image is None:
            raise HTTPException(404, "That floor has no plan. Upload one first.")
        return image

    def _store(self, plan: Plan, image: bytes) -> Plan:
        self._site.layout.put_plan(plan, image)
        self._touch_plans()
        return plan

    def _touch_plans(self) -> None:
        self._plans_revision = secrets.token_hex(4)  # The site file does not count these changes.
