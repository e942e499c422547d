from locant import Locator
from locant.service.health import MapHealth
from locant.simulation.building import office
from locant.simulation.radio import Air
from locant.simulation.walk import Walk
from tests.service.home import Home


def health_after(change):
    air = Air(office())
    survey = air.scans(air.building.grid_m(2), each=5)
    home = Home(maps={"mobile": Locator(survey)})
    walk = Walk(air.building)
    for scan in air.scans([walk.at(time_s) for time_s in range(200)]):
        home.send("cart", {"rss_dbm": change(scan, air.sources)})
        home.wait(1)
    return home.health().maps["mobile"], air.sources


def test_a_weaker_radio_in_an_unchanged_building_names_nothing():
    health, _ = health_after(lambda scan, _: {source: dbm - 8 for source, dbm in scan.items()})
    assert health == MapHealth(sources=12, vanished=[], appeared=[], shifted_db={})


def test_sources_that_vanish_appear_or_shift_are_named():
    def change(scan, sources):
        return {**scan, sources[9]: -100, sources[10]: scan.get(sources[10], -85) - 15, "new": -60}

    health, sources = health_after(change)
    assert (health.vanished, health.appeared) == ([sources[9]], ["new"])
    assert list(health.shifted_db) == [sources[10]]
    assert -18 < health.shifted_db[sources[10]] < -10
