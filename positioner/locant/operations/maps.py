"""A site's built maps, which its file keeps."""

import logging
from contextlib import suppress

from locant.matching.locator import Locator
from locant.matching.names import MAP_VERSION
from locant.storage.map_store import StoredMap
from locant.storage.site import Site
from locant_common import __version__
from locant_common.errors import LocantError
from locant_common.readings import Mode

log = logging.getLogger(__name__)


def site_locator(site: Site, mode: Mode, method: str) -> Locator:
    """The stored map if the survey has not changed since; otherwise build and store it."""
    revision = site.revision().survey
    stamp = f"{__version__}/{MAP_VERSION}/{revision}"
    if (stored := site.maps.get(mode, method)) and stored.stamp == stamp:
        with suppress(ValueError):
            return Locator.load(stored.data)
    locator = Locator(site.survey(mode), method)
    # During a recording the map is outdated as soon as it is built: spare the SD card.
    if site.revision().survey == revision and (data := locator.dump()):
        try:
            site.maps.put(mode, method, StoredMap(stamp, data))
        except LocantError as error:
            log.info("The map is not kept, so it will be built again next time. %s", error)
    return locator
