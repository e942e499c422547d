"""Frames in, positions out, on real measurements."""

import csv
import io
import json
import subprocess
from dataclasses import replace

import pytest

import locant as library
from locant.matching.names import DEFAULT_METHOD
from locant.simulation.frames import PCAP_HEADER, beacon, pcap_record
from locant.tables.writing import write_table
from tests.service.live import locant, serving
from tests.support import COLLECTOR, program, running, shared, wait_for


@pytest.mark.parametrize("method", ["dbscan-td", DEFAULT_METHOD])
def test_beacons_through_collector_broker_and_positioner_give_the_fixes_of_locate(
    tmp_path, mosquitto, method
):
    tables = {}
    for name in ("survey", "test"):
        scans = library.read_scans(shared("data", "hcxy-all", f"{name}.csv.gz"))
        macs = [f"02:00:00:00:{n >> 8:02x}:{n & 255:02x}" for n in range(len(scans.sources))]
        tables[name] = replace(scans, sources=tuple(macs))
        write_table(tables[name], tmp_path / f"{name}.csv")
    capture, site = tmp_path / "walk.pcap", tmp_path / "site.locant"
    records = (
        pcap_record(1_798_761_600 + second + 0.1 + order / 1000, beacon(mac, dbm, 2412))
        for second, scan in enumerate(tables["test"])
        for order, (mac, dbm) in enumerate(scan.items())
    )
    capture.write_bytes(PCAP_HEADER + b"".join(records))
    assert locant("import", site, tmp_path / "survey.csv").returncode == 0
    located = locant("locate", site, tmp_path / "test.csv", "--method", method)
    expected = list(csv.DictReader(io.StringIO(located.stdout)))
    assert len(expected) == 860

    subscribe = [program("mosquitto_sub"), "-p", mosquitto.port, "-C", 861, "-W", 200]
    subscribe += ["-h", "127.0.0.1", "-t", "locant/home/devices/cart/position", "-t", "ready"]
    mosquitto.client().publish("ready", "yes", retain=True)
    with (
        serving(site, mosquitto, "--no-track", "--method", method),
        (tmp_path / "out").open("w+") as out,
        running(*subscribe, stdout=out) as subscriber,
    ):
        wait_for(lambda: (tmp_path / "out").stat().st_size)
        replay = [COLLECTOR, "replay", capture, "--speed", "0", "--name", "cart"]
        subprocess.run([*replay, "--broker", mosquitto.url], check=True)
        assert subscriber.wait() == 0
    positions = map(json.loads, (tmp_path / "out").read_text().splitlines()[1:])
    for position, row in zip(positions, expected, strict=True):
        assert (position["state"], position["floor"] or "") == (row["state"], row["floor"])
        for name in ("x_m", "y_m", "radius_m"):
            assert position[name] == (
                pytest.approx(float(row[name]), abs=0.011) if row[name] else None
            )
