"""What is happening now. Pages ask for it, so that it costs nothing while none is open."""

from contextlib import suppress

from starlette.routing import Route

from locant.service.service import Service
from locant.web.calls import Call, route
from locant.web.site_api import revision_text
from locant_common.errors import LocantError


def live_routes(service: Service) -> list[Route]:
    def live(_: Call) -> object:
        devices, revision = service.devices(), None
        with suppress(LocantError):  # Positions go on without the site file. Health tells of it.
            revision = service.site.revision()
        return {
            "devices": [{"position": position, "room": room} for position, room in devices],
            "recordings": service.recorder.progress(),
            "broker_connected": service.broker_connected,
            "revision": revision and revision_text(revision),
            "rebuilding": revision is not None and service.map_revision != revision.survey,
        }

    return [
        route("GET", "/api/live", live),
        route("GET", "/api/health", lambda _: service.health()),
    ]
