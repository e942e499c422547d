"""Listing, placing and renaming a site's sources, and forgetting what was learned."""

from typing import Annotated

from msgspec import Meta, structs
from starlette.routing import Route

from locant.operations.source_report import SourceReport, source_report
from locant.operations.sources import place_sources, rename_source
from locant.service.background_result import BackgroundResult
from locant.service.service import Service
from locant.survey.placements import MAX_PLACEMENTS, Placement
from locant.web.calls import Call, Label, Metres, Strict, reply, route
from locant_common.readings import Mode


class Placed(Strict):
    source: str
    x_m: Metres | None = None
    y_m: Metres | None = None
    floor: Label = ""
    building: Label = ""
    room: str = ""
    mode: Mode | None = None


class Placements(Strict):
    placements: Annotated[list[Placed], Meta(min_length=1, max_length=MAX_PLACEMENTS)]


class NewName(Strict):
    name: str


class ModeQuery(Strict):
    mode: Mode | None = None


class SourcesApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._site = service.site
        self._report = BackgroundResult[SourceReport]()

    def routes(self) -> list[Route]:
        return [
            route("GET", "/api/sources", self._list),
            route("PATCH", "/api/sources/{name:path}", self._rename),
            route("GET", "/api/heard", self._heard),
            route("POST", "/api/placements", self._place),
            route("DELETE", "/api/placements/{name:path}", self._unplace),
            route("DELETE", "/api/learned", self._forget),
        ]

    def _list(self, _: Call) -> object:
        revision = self._site.revision()
        state = revision.survey, revision.learned
        report = self._report.get(state, source_report, self._site.path)
        return report or reply({"working": True}, 202)

    def _rename(self, call: Call) -> None:
        rename_source(self._site, call.parameters["name"], call.json(NewName).name)

    def _heard(self, _: Call) -> object:
        return {"sources": [each._asdict() for each in self._service.heard_sources()]}

    def _place(self, call: Call) -> object:
        given = (Placement(**structs.asdict(each)) for each in call.json(Placements).placements)
        return {"placements": place_sources(self._site, given)}

    def _unplace(self, call: Call) -> None:
        self._site.placements.remove([call.parameters["name"]])

    def _forget(self, call: Call) -> object:
        return {"forgotten": self._site.learned.forget(call.query(ModeQuery).mode)}
