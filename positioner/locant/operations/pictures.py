"""Checking an uploaded floor plan. Only raster formats pass, as those cannot hold script."""

import io
from typing import NamedTuple

from locant_common.errors import LocantError

MAX_PICTURE_BYTES = 20 * 2**20  # A phone's photograph of a plan fits.
MAX_PIXELS = 40_000_000  # An A1 sheet at 200 dpi fits. A phone needs 160 MB to show this many.

_MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp", "GIF": "image/gif"}
_EXIF_ORIENTATION = 0x0112  # This tag and its values are the Exif standard's.
_QUARTER_TURNS = (5, 6, 7, 8)


class Picture(NamedTuple):
    media_type: str
    width_px: int
    height_px: int


def check_picture(data: bytes) -> Picture:
    """The picture's type and its size as a browser shows it. No pixel is decoded."""
    from PIL import Image

    too_large = LocantError(f"The picture has over {MAX_PIXELS // 10**6} megapixels. Shrink it.")
    try:
        with Image.open(io.BytesIO(data), formats=list(_MEDIA_TYPES)) as image:
            kind, (width_px, height_px) = image.format or "", image.size
            if width_px * height_px > MAX_PIXELS:
                raise too_large
            if "exif" in image.info and image.getexif().get(_EXIF_ORIENTATION) in _QUARTER_TURNS:
                width_px, height_px = height_px, width_px
            image.verify()
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:
        raise LocantError(
            "That is not a whole PNG, JPEG, WebP or GIF picture. "
            "Export an SVG or PDF plan as PNG, or take a screenshot of it."
        ) from error
    # Many cameras' JPEG files open as MPO.
    return Picture(_MEDIA_TYPES.get(kind, "image/jpeg"), width_px, height_px)
