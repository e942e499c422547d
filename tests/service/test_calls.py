"""Calls from other threads to the main loop."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from locant.service.calls import CallQueue, ServiceUnavailableError
from locant.service.wakeable_link import WakeableLink
from locant_common.broker import Broker
from tests.support import wait_for

LONG_S = 20  # A test that waits this out has failed.


@contextmanager
def main_loop(calls, wait):
    """Gives the loop's thread."""
    stopping, opened = threading.Event(), threading.Event()

    def loop():
        calls.open()
        opened.set()
        while not stopping.is_set():
            wait()
            calls.run_waiting()
        calls.close()

    (thread := threading.Thread(target=loop, daemon=True)).start()
    opened.wait()
    yield thread
    calls.call(stopping.set)
    thread.join()


def test_a_call_runs_on_the_loop_and_its_error_stays_with_the_caller():
    calls = CallQueue()
    with main_loop(calls, lambda: calls.wait(LONG_S)) as loop:
        with pytest.raises(ZeroDivisionError):
            calls.call(lambda: 1 / 0)
        assert calls.call(threading.current_thread) is loop
        assert calls.call(lambda: calls.call(threading.current_thread)) is loop


@pytest.mark.parametrize("broker_is_up", [True, False])
def test_a_call_does_not_wait_out_the_poll(mosquitto, broker_is_up):
    calls, link = CallQueue(), WakeableLink(Broker("127.0.0.1", mosquitto.port))
    link.connect()
    if not broker_is_up:
        mosquitto.kill()
        wait_for(lambda: link.poll(0.01) or not link.connected)
    with main_loop(calls, lambda: link.poll_or_wake(LONG_S, calls)):
        time.sleep(0.1)  # Until the loop sleeps.
        started_s = time.monotonic()
        assert calls.call(lambda: link.connected) == broker_is_up
        assert time.monotonic() - started_s < LONG_S / 10
    link.close()


def test_stopping_refuses_waiting_and_later_calls():
    calls, ran = CallQueue(), []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(calls.call, lambda: ran.append("waiting"))
        time.sleep(0.1)
        calls.close()
        with pytest.raises(ServiceUnavailableError, match="stopping"):
            waiting.result(LONG_S)
    with pytest.raises(ServiceUnavailableError, match="stopping"):
        calls.call(lambda: ran.append("later"))
    assert ran == []


def test_a_call_that_timed_out_is_never_run():
    calls, ran = CallQueue(timeout_s=0.05), []
    with pytest.raises(ServiceUnavailableError, match="has not answered"):
        calls.call(lambda: ran.append("late"))
    calls.run_waiting()
    assert ran == []
