import pytest

from locant.survey.sources import Listening, Source, unmeasured

SOURCES = [
    Source("low", mhz=2412),
    Source("high", mhz=5180),
    Source("any"),
    Source("new", first_run=3),
    Source("gone", mhz=2412, last_run=2),
    Source("pi-a", "collector", mhz=5180),
    Source("pi-b", "collector"),
]


@pytest.mark.parametrize(
    ("listening", "names"),
    [
        (Listening(), {"gone"}),
        (Listening(run=2), {"new"}),
        (Listening(run=3), {"gone"}),
        (Listening(frequencies_mhz=frozenset({2412})), {"high", "gone"}),
        (Listening(1, frozenset({5180})), {"low", "new", "gone"}),
        (Listening(collectors=frozenset({"pi-a"})), {"pi-b", "gone"}),
        (Listening(collectors=frozenset()), {"pi-a", "pi-b", "gone"}),
    ],
)
def test_a_source_is_unmeasured_if_out_of_service_or_not_listened_for(listening, names):
    assert {SOURCES[number].name for number in unmeasured(SOURCES, listening)} == names
