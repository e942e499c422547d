"""The survey runs being recorded: at most one for each device."""

import threading
import time
from typing import Self

from locant.service.recording import Place, Progress, Recording
from locant.service.service import Service
from locant.survey.sighting import Sighting
from locant_common.errors import LocantError
from locant_common.messages import timestamp
from locant_common.readings import Mode
from locant_common.topics import check_name

SAVE_EVERY_S = 0.5
MAX_RECORDINGS = 32


class Recorder:
    """It listens and saves only while something is being recorded."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.RLock()  # Held while saving, so the main loop never takes it.
        self._active: dict[str, Recording] = {}
        self._latest: dict[str, tuple[Recording, Progress]] = {}  # Those that ended too.
        self._saver: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for device in list(self._active):
            self.stop(device)

    def start(self, device: str, place: Place, seconds: float | None, *, walk: bool) -> None:
        site = self._service.site
        site.surveys.import_runs([])  # A site that cannot be changed says so now.
        mode: Mode = (
            "fixed" if check_name(device, "device") in site.devices.enrolled() else "mobile"
        )
        with self._lock:
            if device in self._active:
                raise LocantError(f"{device!r} is being recorded already. Stop that run first.")
            if len(self._active) >= MAX_RECORDINGS:
                raise LocantError(f"{MAX_RECORDINGS} runs are being recorded. Wait for one to end.")
            name = timestamp(time.time()) if walk else ""
            self._active[device] = Recording(
                site.surveys, device, mode, place, time.monotonic(), seconds=seconds, walk=name
            )
            ended = [each for each in self._latest if each not in self._active]
            for oldest in ended[:-MAX_RECORDINGS]:
                del self._latest[oldest]
            self._save(device)
            if self._saver is None:
                with self._service.lock:
                    self._service.positioner.on_sighting.append(self._hear)
                self._saver = threading.Thread(target=self._save_until_idle, daemon=True)
                self._saver.start()

    def waypoint(self, device: str, x_m: float, y_m: float) -> None:
        tapped_s = time.monotonic()
        with self._lock:
            if device not in self._active:
                raise LocantError(f"No walk of {device!r} is being recorded. Start one first.")
            self._active[device].waypoint(x_m, y_m, tapped_s)
            self._save(device)

    def stop(self, device: str) -> None:
        """End the device's run, if it has one, and store what is left of it."""
        with self._lock:
            if device in self._active:
                self._active[device].stop(time.monotonic())
                self._save(device)

    def stop_run(self, run: int) -> None:
        for device, (_, progress) in self._latest.copy().items():
            if progress.run == run:
                self.stop(device)

    def report(self) -> dict[str, dict[str, object]]:
        """How each device's latest run stands."""
        return {
            device: {**progress._asdict(), "place": recording.place, "walk": bool(recording.walk)}
            for device, (recording, progress) in self._latest.copy().items()
        }

    def _hear(self, sighting: Sighting) -> None:
        if recording := self._active.get(sighting.device):
            recording.hear(sighting)

    def _save(self, device: str) -> None:
        recording = self._active[device]
        progress = recording.save(time.monotonic())
        self._latest[device] = (recording, progress)
        if progress.state != "recording":
            del self._active[device]

    def _save_until_idle(self) -> None:
        while True:
            time.sleep(SAVE_EVERY_S)
            with self._lock:
                for device in list(self._active):
                    self._save(device)
                if not self._active:
                    with self._service.lock:
                        self._service.positioner.on_sighting.remove(self._hear)
                    self._saver = None
                    return
