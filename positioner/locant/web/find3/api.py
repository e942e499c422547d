"""FIND3's routes, and its scans' way into the positioner."""

import time
from collections.abc import Callable

from msgspec import Struct, structs
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.routing import BaseRoute, WebSocketRoute

from locant.service.recording import Place
from locant.service.service import Service, now
from locant.service.sighting import Sighting
from locant.web.calls import Call, refusal, route
from locant.web.find3.answers import Answers
from locant.web.find3.learning import LEARNING_S, Learning, site_room
from locant.web.find3.posts import OldPost, Post
from locant.web.recorder import Recorder
from locant_common.errors import LocantError
from locant_common.messages import Text, Window, timestamp
from locant_common.readings import SILENT_DBM, STRONGEST_DBM, WEAKEST_DBM

LISTENING_S = (1.0, 120.0)  # How long a passive scanner may have listened for one post.

_STORED = {"success": True, "message": "inserted data"}


class PassiveSettings(Struct):
    device: Text = ""
    location: Text = ""


class Find3Api:
    def __init__(self, service: Service, recorder: Recorder) -> None:
        self._service = service
        self._recorder = recorder
        self._answers = Answers(service)
        self._learning = Learning(service.site)

    def routes(self) -> list[BaseRoute]:
        device = "{family}/{device:path}"
        calls: list[tuple[str, str, Callable[[Call], object]]] = [
            ("POST", "/data", self._data),
            ("POST", "/learn", self._old_learn),
            ("POST", "/track", self._old_track),
            ("POST", "/passive", self._passive),
            ("POST", "/api/v1/settings/passive", self._passive_learning),
            ("GET", f"/api/v1/location/{device}", self._answers.location),
            ("GET", f"/api/v1/location_basic/{device}", self._answers.basic_location),
            ("GET", "/now", lambda _: PlainTextResponse(f"{1000 * time.time():.0f}")),
            ("GET", f"/view/location/{device}", lambda _: RedirectResponse("/")),
        ]
        routes = [route(method, path, _refusing_with_200(each)) for method, path, each in calls]
        return [*routes, WebSocketRoute("/ws", self._answers.follow)]

    def _data(self, call: Call) -> object:
        return self._scan(call.json(Post), locate=call.parameters.get("justsave") != "1")

    def _old_learn(self, call: Call) -> object:
        post = call.json(OldPost).as_post()
        if not post.room.strip():
            raise LocantError("Give the location to learn.")
        return self._scan(post)

    def _old_track(self, call: Call) -> object:
        return self._scan(structs.replace(call.json(OldPost).as_post(), room=""))

    def _scan(self, posted: Post, *, locate: bool = True) -> object:
        """Neither client keeps a scan for later, so each is fresh whatever its clock says."""
        post, positioner = posted.checked(time.time()), self._service.positioner
        levels = post.sensors.wifi.values()
        if not any(WEAKEST_DBM <= dbm <= STRONGEST_DBM and dbm != SILENT_DBM for dbm in levels):
            raise LocantError(
                "The scan is empty: it has no Wi-Fi reading in dBm. "
                "On Android, turn on Wi-Fi and location, and let the app use them."
            )
        window = Window(rss_dbm=dict(post.sensors.wifi), time=timestamp(post.time / 1000))
        with self._service.lock:
            sightings = self._hear(post.device, window)
        if not sightings:
            raise LocantError(f"{post.device!r} is a collector's name, or the site has too many.")
        if post.room:
            self._learning.learn(sightings[0], post.room)
        else:
            self._learning.end(post.device)
        if locate:
            with self._service.lock:
                self._answers.remember(post)
                positioner.locate(sightings, now())
        return _STORED

    def _passive(self, call: Call) -> object:
        """The post is a scanner's. The intake drops every MAC in it that is not enrolled."""
        post, positioner = call.json(Post).checked(time.time()), self._service.positioner
        heard: dict[str, float | None] = {mac: dbm for mac, dbm in post.sensors.wifi.items() if dbm}
        with self._service.lock:
            moment, scanner = now(), positioner.intake.collectors.get(post.device)
            # It posts as soon as it has listened, and dates the post by when it began.
            spans_s = [moment.unix_s - post.time / 1000]
            if scanner:
                spans_s.insert(0, moment.monotonic_s - scanner.heard_s)
            listened_s = next((s for s in spans_s if LISTENING_S[0] <= s <= LISTENING_S[1]), None)
            ended = timestamp(post.time / 1000 + (listened_s or 0))
            window = Window(mode="fixed", rss_dbm=heard, time=ended, duration_s=listened_s)
            positioner.locate(self._hear(post.device, window), moment)
        return _STORED

    def _hear(self, name: str, window: Window) -> list[Sighting]:
        return self._service.positioner.intake.hear(name, window, now().monotonic_s)

    def _passive_learning(self, call: Call) -> object:
        settings, site = call.json(PassiveSettings), self._service.site
        if not settings.device.strip():
            return {"success": True, "message": "locant needs no window and no minimum_passive."}
        device = self._answers.device_called(settings.device)
        if device not in site.devices.enrolled():
            raise LocantError(
                f"{device!r} is not enrolled, so it is not listened for. "
                "Enrol its MAC on the Set up page, or with `locant devices add`."
            )
        room = settings.location.strip().lower()
        place = Place(site_room(site, room)) if room else None
        self._recorder.stop(device)
        if place:
            self._recorder.start(device, place, LEARNING_S, walk=False)
            message = f"Learning {place.room!r} from {device!r}, for {LEARNING_S / 60:.0f} minutes."
            return {"success": True, "message": message}
        run = self._recorder.report().get(device, {})
        return {
            "success": True,
            "message": run.get("problem") or f"Stopped, with {run.get('scans', 0)} scans stored.",
        }


def _refusing_with_200(handler: Callable[[Call], object]) -> Callable[[Call], object]:
    """As FIND3 does. Its clients look only at `success`."""

    def answer(call: Call) -> object:
        try:
            return handler(call)
        except LocantError as error:
            return refusal(200, str(error))

    return answer
