"""The real program, with a Pi's 512 MB and the usual 1,024 open files, under too many clients."""

import io
import logging
import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from PIL import Image

from locant import Scans
from locant.operations.pictures import MAX_PICTURE_BYTES
from locant.storage.site import Site
from locant.survey.layout import Plan
from locant.web import admission, connections
from locant.web.connections import MAX_CONNECTIONS
from locant.web.log_limit import OncePerMinute
from locant_common.log_limit import REPEAT_AFTER_S
from locant_common.messages import MAX_MESSAGE_BYTES
from tests.support import LOCANT, Mosquitto, free_port, listening, program, running, wait_for
from tests.web.served import served
from tests.web.test_safety import ws

CAP_MB = 512
GET = "GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n"
UPLOAD = "{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n"


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("capped"), free_port()
    files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files[1], files[1]))  # For the clients.
    site, log = Site(folder / "site.locant", create=True), folder / "log"
    limits = (program("prlimit"), f"--data={CAP_MB * 2**20}", "--nofile=1024")
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder))
        serve = (LOCANT, "serve", site.path, "--broker", broker.url)
        options = {"stderr": stack.enter_context(log.open("w"))}
        process = stack.enter_context(
            running(*limits, *serve, "--http", f"127.0.0.1:{port}", **options)
        )
        url = f"http://127.0.0.1:{port}"
        http = stack.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False))
        wait_for(lambda: listening(port) and http.get("/api/live").json()["broker_connected"], 120)
        proc = Path(f"/proc/{process.pid}")
        yield SimpleNamespace(site=site, url=url, http=http, broker=broker, log=log, proc=proc)
    resource.setrlimit(resource.RLIMIT_NOFILE, files)


@pytest.fixture
def server(capped):
    """After each test, it has logged little, stayed within half of the cap, and still answers."""
    logged = capped.log.stat().st_size
    (capped.proc / "clear_refs").write_text("5")  # Resets the peak.
    yield capped
    assert capped.http.get("/api/live").json()["broker_connected"]
    news = capped.log.read_text()[logged:]
    assert (len(news) < 1000, "Traceback" in news) == (True, False), news[:3000]
    peak_kb = (capped.proc / "status").read_text().partition("VmHWM:")[2].split()[0]
    assert int(peak_kb) / 1024 < CAP_MB / 2


@contextmanager
def clients(url, count, request=b""):
    """They send as much of the request as is taken at once, and then neither send nor read."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            each.connect(("127.0.0.1", httpx.URL(url).port))
            each.send(request, socket.MSG_DONTWAIT)
        yield sockets


def largest_plan():
    Image.new("RGB", (40, 30)).save(file := io.BytesIO(), "GIF")
    return file.getvalue().ljust(MAX_PICTURE_BYTES, b"\0")


STALLED = {
    "silent": b"",
    "in the headers": b"GET / HTTP/1.1\r\nHost: loc",
    "in a small body": UPLOAD.format("POST /data", 100).encode(),
    "in a large body": UPLOAD.format("POST /data", MAX_MESSAGE_BYTES).encode() + bytes(500_000),
    "not reading": GET.format("/static/leaflet/leaflet.js").encode(),
}


@pytest.mark.parametrize("kind", STALLED)
def test_idle_connections_cut_off_neither_users_nor_the_broker(server, kind):
    def live():
        return httpx.get(f"{server.url}/api/live", trust_env=False, timeout=20).json()

    with ws(f"{server.url}/") as follower, clients(server.url, 1100, STALLED[kind]):
        assert live()["broker_connected"]
        assert len(os.listdir(server.proc / "fd")) < MAX_CONNECTIONS + 50  # noqa: PTH208
        assert follower.ping().wait(20)
        if kind == "silent":
            server.broker.kill()
            wait_for(lambda: not live()["broker_connected"])
            server.broker.start()
            wait_for(lambda: live()["broker_connected"])


def test_twelve_of_the_largest_plans_go_up_and_down_at_once(server):
    picture = largest_plan()

    def up_and_down(_):
        uploaded = server.http.put("/api/plan", content=picture).status_code
        return uploaded, server.http.get("/api/plan").content == picture

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(up_and_down, range(12))) == [(200, True)] * 12


def test_clients_that_never_take_their_plan_hold_little(server):
    server.site.layout.put_plan(Plan("", "", "image/gif", 40, 30, None), largest_plan())
    with clients(server.url, 100, GET.format("/api/plan").encode()) as sockets:
        assert sockets[-1].recv(12) == b"HTTP/1.1 503"


def test_an_export_larger_than_the_memory_is_streamed(server):
    """Each scan hears one source of 10,000, so the site is small and its table is not."""
    rows, width = 55_000, 10_000
    scans = Scans.from_live(({f"ap{row % width}": -50} for row in range(rows)), room="hall")
    server.site.surveys.record(None, "mobile", scans)
    with server.http.stream("GET", "/api/export") as abandoned:
        next(abandoned.iter_raw())
    size = lines = 0
    with server.http.stream("GET", "/api/export") as response:
        for chunk in response.iter_raw():
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
    assert (size > CAP_MB * 2**20, lines) == (True, 1 + rows)


def test_a_stalled_upload_loses_its_turn_and_idle_connections_end(site, mosquitto, monkeypatch):
    monkeypatch.setattr(connections, "CLIENT_TIMEOUT_S", 1.0)
    stalled = UPLOAD.format("PUT /api/plan", 10**6).encode()
    with served(site, mosquitto) as web, ws(web.url) as follower, clients(web.url, 1) as [idle]:
        with clients(web.url, 1, stalled) as [upload]:
            web.call("PUT", "/api/plan", content=largest_plan())
            assert (upload.recv(1), idle.recv(1)) == (b"", b"")
        assert follower.ping().wait(20)


def test_a_request_that_gets_no_turn_is_refused(web, monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_WAIT_S", 0.2)
    with clients(web.url, 1, UPLOAD.format("POST /api/import?name=a.csv", 10**6).encode()):
        wait_for(lambda: web.http.get("/api/backup").status_code == 503)
        assert "busy" in web.refused("GET", "/api/export", status=503)


def test_answers_that_nobody_takes_are_dropped_oldest_first(web, monkeypatch):
    monkeypatch.setattr(connections, "MAX_UNSENT_BYTES", MAX_PICTURE_BYTES)
    web.call("PUT", "/api/plan", content=largest_plan())
    with clients(web.url, 1, GET.format("/api/plan").encode()) as [stalled]:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        assert len(web.http.get("/api/plan").content) == MAX_PICTURE_BYTES
        assert sum(map(len, iter(lambda: stalled.recv(2**16), b""))) < MAX_PICTURE_BYTES / 2


def test_each_line_of_code_logs_once_a_minute():
    times_s = iter([0, 1, 2, REPEAT_AFTER_S])
    passes = OncePerMinute(lambda: next(times_s)).filter
    records = [logging.makeLogRecord({"lineno": line}) for line in (1, 1, 2, 1)]
    assert list(map(passes, records)) == [True, False, True, True]
