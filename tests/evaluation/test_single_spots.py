import json

from tests.service.live import locant


def test_a_room_with_one_spot_is_not_scored_as_a_miss(tmp_path):
    rows = (f"{3 * n},0,room {n},{-40 - 5 * n},{-80 + 5 * n}\n" for n in range(6))
    (table := tmp_path / "spots.csv").write_text("x,y,room,ap1,ap2\n" + "".join(rows))
    scores = json.loads(locant("evaluate", table, "--json").stdout)["methods"]["extended"]
    assert (scores["room_hit"], scores["scans"]) == (None, 6)
