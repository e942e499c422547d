import errno
from contextlib import contextmanager
from itertools import pairwise

from locant_collector.radio import explained
from locant_collector.supervisor import BackendSupervisor
from locant_collector.windows import MobileWindower
from tests.collector.frames import AP, OTHER_AP, START_S, beacon


class Rig:
    """A backend with a window a second, on a clock that the test moves."""

    def __init__(self):
        self.now_s, self.opened_s = 0.0, []
        self.air, self.error = [beacon()], None
        self.windower = MobileWindower()
        self.supervisor = BackendSupervisor(self._open, self.windower, 1.0, lambda: self.now_s)

    @contextmanager
    def _open(self):
        self.opened_s.append(self.now_s)
        with explained("wlan0"):
            yield self

    def step(self):
        for frame in self.air:
            self.windower.read(frame)
        if self.error:
            raise self.error
        return None if self.now_s % 1 else self.windower.close(self.now_s, START_S, 1, [2412])

    def run(self, seconds):
        windows = []
        for _ in range(round(4 * seconds)):
            self.now_s += 0.25
            windows.append(self.supervisor.step())
        return [window for window in windows if window]


def test_a_failing_backend_is_reported_once_reopened_with_back_off_and_resumes(caplog):
    rig = Rig()
    assert len(rig.run(10)) == 10
    rig.air, rig.error = [beacon(OTHER_AP)], OSError(errno.ENETDOWN, "Network is down")
    assert rig.run(60) == []
    assert "link went down" in rig.supervisor.problem
    waits_s = [later - earlier for earlier, later in pairwise(rig.opened_s[1:])]
    assert waits_s == sorted(waits_s)
    assert waits_s[0] < 2 < 8 <= waits_s[-1] < 9
    assert caplog.text.count("Deaf") == 1

    rig.air, rig.error = [beacon()], None
    assert rig.run(10)[0].frames.keys() == {AP}  # Nothing from the windows that were cut short.
    assert rig.supervisor.problem is None


def test_a_backend_that_stays_open_but_hears_nothing_is_deaf_and_gives_no_evidence():
    rig = Rig()
    rig.run(5)
    rig.air = []
    assert rig.run(12) == []
    assert "hears no frame" in rig.supervisor.problem
    assert rig.run(288) == []
    assert rig.supervisor.problem
    assert len(rig.opened_s) == 4  # The first time, and after 30, 60 and 120 s of silence.
    rig.air = [beacon()]
    assert rig.run(1)
    assert rig.supervisor.problem is None


def test_frames_that_waited_through_a_long_pause_make_no_window():
    rig = Rig()
    rig.run(1.75)
    rig.now_s += 20
    assert rig.run(0.25) == []
    assert rig.run(2)
