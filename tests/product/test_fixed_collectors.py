"""Real walks, as twelve fixed collectors would report them through mosquitto."""

import csv
import io
import json
import math
import time
from statistics import fmean

import pytest

from locant import read_scans
from locant.tables.writing import write_table
from tests.service.home import ROOT
from tests.service.live import locant, serving
from tests.support import shared, wait_for


def mean_error_m(places, walks):
    """Over the rows that have a place, which must be nearly all."""
    pairs = zip(places, walks.labels.xy_m, strict=True)
    errors_m = [
        math.dist((float(p["x_m"]), float(p["y_m"])), true) for p, true in pairs if p["x_m"]
    ]
    assert len(errors_m) >= 0.97 * len(walks)
    return fmean(errors_m)


@pytest.mark.parametrize("dead", [(), ("sensor11", "sensor30", "sensor42")])
def test_they_are_as_accurate_as_tracking_a_table_of_the_working_ones(tmp_path, mosquitto, dead):
    survey_path, walks_path = (shared("data", "tetam", f"{n}.csv.gz") for n in ("survey", "walks"))
    survey, walks = read_scans(survey_path), read_scans(walks_path)
    working = [source for source in survey.sources if source not in dead]
    write_table(survey.with_sources(working), tmp_path / "working.csv")
    table = locant("locate", tmp_path / "working.csv", walks_path, "--track").stdout
    expected_m = mean_error_m(csv.DictReader(io.StringIO(table)), walks)

    site = tmp_path / "site.locant"
    assert "fixed scans" in locant("import", site, survey_path).stdout
    macs = {walk: f"02:00:00:00:00:{n:02x}" for n, walk in enumerate(set(walks.labels.walk))}
    for walk, mac in macs.items():
        locant("devices", "add", site, walk, mac)
    peer, places = mosquitto.client(f"{ROOT}/devices/+/position"), []

    def send(mac, scan):
        for name in working:
            window = {"mode": "fixed", "duration_s": 1, "rss_dbm": {mac: scan.get(name, -100)}}
            peer.publish(f"{ROOT}/collectors/{name}/window", json.dumps(window))

    with serving(site, mosquitto):
        send("none", {})
        wait_for(lambda: peer.messages.qsize() == len(macs))
        for row, (walk, scan) in enumerate(zip(walks.labels.walk, walks, strict=True)):
            if walk != walks.labels.walk[row - 1]:
                time.sleep(0.5)  # Or the last walk's windows seem to be of the same moment.
            while not peer.messages.empty():
                peer.next()
            send(macs[walk], scan)
            answer = peer.next(lambda m, walk=walk: json.loads(m.payload)["device"] == walk)
            places.append(json.loads(answer.payload))
    print(f"through mosquitto {mean_error_m(places, walks):.3f} m, table {expected_m:.3f} m")
    assert mean_error_m(places, walks) == pytest.approx(expected_m, rel=0.1)
