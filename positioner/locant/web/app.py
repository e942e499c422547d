"""The web application: its routes, behind the guard."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from locant.operations.layout import NoPlanError
from locant.service.calls import ServiceUnavailableError
from locant.service.quality_cache import QualityCache
from locant.service.service import Service
from locant.web.calls import refusal, route
from locant.web.find3.api import Find3Api
from locant.web.guard import Guard
from locant.web.live_api import live_routes
from locant.web.login import Login
from locant.web.metrics import metrics_route
from locant.web.quality_api import quality_route
from locant.web.site_api import SiteApi
from locant.web.sources_api import SourcesApi
from locant.web.survey_api import SurveyApi
from locant.web.tables_api import TablesApi
from locant_common.errors import LocantError

STATIC = Path(__file__).with_name("static")
_STATUS: dict[type[Exception], int] = {NoPlanError: 404, ServiceUnavailableError: 503}


def build_app(service: Service, password: str | None) -> ASGIApp:
    login = Login(password) if password else None
    site_api = SiteApi(service, login.find3_path if login else "")
    find3_routes = Find3Api(service).routes()
    routes = [
        route("GET", "/", lambda _: FileResponse(STATIC / "index.html")),
        Mount("/static", StaticFiles(directory=STATIC)),
        *live_routes(service),
        *site_api.routes(),
        *SurveyApi(service.recorder).routes(),
        *SourcesApi(service).routes(),
        *TablesApi(service.site).routes(),
        quality_route(QualityCache(service.site, service.method)),
        metrics_route(service),
        *find3_routes,
    ]
    if login:
        routes.append(Mount(login.find3_path, routes=find3_routes))
    handlers = dict.fromkeys((LocantError, HTTPException, ClientDisconnect), _refuse)
    return Guard(Starlette(routes=routes, exception_handlers=handlers), login)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    return refusal(_STATUS.get(type(error), 400), str(error))
