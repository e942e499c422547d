"""What format 2 stored of learning must open in every later release. The file is never remade."""

from pathlib import Path

from locant import Locator, Placement
from locant.operations.maps import read_learned
from tests.learning.sites import map_of

PLACEMENTS = [Placement(f"pi-{n}", *xy_m) for n, xy_m in enumerate([(1, 1), (11, 1.5), (6, 7)])]


def test_what_format_2_learned_opens_whole():
    """A simulated flat with three placed collectors has learned a fourth, at (1.5, 7)."""
    learned = read_learned(Path(__file__).with_name("learned-2.bin").read_bytes())
    assert [each.change for each in learned.sources] == [None, None, None, "new"]
    assert learned.placed.scans.sum() > 0
    locator = map_of(learned, Locator.from_placements(PLACEMENTS))
    mean_dbm = locator.model.fingerprints().mean_dbm[:, 3]
    x_m, y_m = locator.places.xy_m[mean_dbm.argmax()]
    assert abs(complex(x_m, y_m) - complex(1.5, 7)) < 4
