"""The survey's quality, assessed in the background once for each revision that is asked about."""

from typing import TYPE_CHECKING

from locant.service.background_result import BackgroundResult
from locant.storage.site import Site
from locant_common.errors import LocantError
from locant_common.readings import Mode

if TYPE_CHECKING:
    from locant.operations.quality import Assessment


class QualityCache:
    def __init__(self, site: Site, method: str) -> None:
        self._site = site
        self._method = method
        self._assessments: BackgroundResult[Assessment] = BackgroundResult()

    def assessment(self, wanted: Mode | None) -> "Assessment | None":
        """None while it is being made: ask again. Of two surveys, the default is the mobile."""
        revision = self._site.revision().survey
        mode = next((each for each in self._site.surveys.modes() if wanted in (None, each)), None)
        if mode is None:
            raise LocantError("There is no survey to judge yet. Record or import one.")
        from locant.operations.quality import assess  # It loads shapely, which is large.

        return self._assessments.get(revision, assess, self._site.path, mode, self._method)
