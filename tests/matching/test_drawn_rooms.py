import pytest

from locant import Fix
from locant.matching.drawn_rooms import DrawnRooms
from locant.survey.layout import Room


def box(name, left, right, floor="1", bottom=0, top=8):
    return Room(name, "", floor, [(left, bottom), (right, bottom), (right, top), (left, top)])


ROOMS = DrawnRooms(
    [box("hall", 0, 2), box("lounge", 2, 12), box("loft", 0, 12, "2"), box("nook", 10, 12, top=2)]
)


def fix(x_m, room, y_m=4, radius_m=1.5, floor="1"):
    return Fix("located", x_m, y_m, floor, None, room, radius_m, 0.99)


@pytest.mark.parametrize(
    ("given", "room"),
    [
        (fix(5, "hall"), "lounge"),
        (fix(5, None), "lounge"),
        (fix(5, "hall", floor="2"), "loft"),
        (fix(11, "lounge", y_m=1, radius_m=0.5), "nook"),
        (fix(5, "hall", radius_m=None), "lounge"),
        (fix(1.9, "lounge", radius_m=8), "lounge"),
    ],
)
def test_the_walls_overrule_a_distant_survey_point(given, room):
    assert ROOMS.applied_to([given])[0].room == room


def test_confidence_falls_near_a_wall():
    far, near = ROOMS.applied_to([fix(6, "hall"), fix(2.05, "hall")])
    assert (far.confidence, near.confidence) == pytest.approx((0.98, 0.52), abs=0.05)


def test_other_fixes_pass_unchanged():
    fixes = [fix(5, "lounge"), fix(5, "desk"), fix(50, "hall"), Fix("unknown")]
    assert ROOMS.applied_to(fixes) == fixes
    assert ROOMS.applied_to([]) == []


def test_an_unsure_scan_does_not_become_sure_by_a_wall():
    (found,) = ROOMS.applied_to([fix(6, "hall")._replace(confidence=0.2)])
    assert (found.room, found.confidence) == ("lounge", 0.2)
