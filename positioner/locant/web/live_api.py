"""What is happening now. Pages ask for it, so that it costs nothing while none is open."""

from collections.abc import Callable
from contextlib import suppress

from starlette.routing import Route

from locant.service.service import Service, now
from locant.web.calls import Call, route
from locant.web.recorder import Recorder
from locant_common.errors import LocantError


def live_routes(service: Service, recorder: Recorder, revision: Callable[[], str]) -> list[Route]:
    def live(_: Call) -> object:
        with service.lock:
            devices = [(each.position, each.room) for each in service.positioner.devices.values()]
        site_revision, rebuilding = None, False
        with suppress(LocantError):  # Positions go on without the site file. Health tells of it.
            site_revision = revision()
            rebuilding = service.map_revision != service.site.revision().survey
        return {
            "devices": [{"position": position, "room": room} for position, room in devices],
            "recordings": recorder.report(),
            "broker_connected": service.link.ready,
            "revision": site_revision,
            "rebuilding": rebuilding,
        }

    def health(_: Call) -> object:
        with service.lock:
            return service.positioner.health(now())

    return [route("GET", "/api/live", live), route("GET", "/api/health", health)]
