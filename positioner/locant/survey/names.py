"""The checks on the names that a site stores, besides those of rooms."""

from locant.survey.scans import Scans
from locant_common.topics import check_characters, check_floor


def check_names(scans: Scans) -> None:
    labels = scans.labels
    for building, floor in dict.fromkeys(zip(labels.building, labels.floor, strict=True)):
        check_floor(building, floor)
    # Survey programs write long names for these, and none of them goes into a topic.
    for what, names in (
        ("source", scans.sources),
        ("device", labels.device),
        ("walk", labels.walk),
    ):
        for name in dict.fromkeys(names):
            check_characters(name, what)
