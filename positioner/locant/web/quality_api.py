"""The survey's quality report, and its sources' signal maps."""

from msgspec import Struct
from starlette.routing import Route

from locant.service.quality_cache import QualityCache
from locant.web.calls import Call, reply, route
from locant_common.readings import Mode


class QualityQuery(Struct):
    mode: Mode | None = None
    source: str | None = None


def quality_route(cache: QualityCache) -> Route:
    def quality(call: Call) -> object:
        query = call.query(QualityQuery)
        assessment = cache.assessment(query.mode)
        if assessment is None:
            return reply({"working": True}, 202)
        return assessment.report if query.source is None else assessment.signal_map(query.source)

    return route("GET", "/api/quality", quality)
