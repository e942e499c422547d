"""Open a file, a pipe or a gzip of either, within the limit on bytes."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from locant.tables import limits
from locant_common.errors import LocantError

_BEST_COMPRESSION = 1032  # Deflate shrinks nothing by more.


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A seekable stream. Whatever goes wrong in the block is reported under the file's name."""
    try:
        with ExitStack() as stack:
            file: BinaryIO = stack.enter_context(path.open("rb"))
            if not path.is_file():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                file.writelines(_chunks(pipe, "bytes"))
            size = file.seek(0, 2)
            limits.check(size, limits.MAX_BYTES, "bytes")
            if peek(file).startswith(b"\x1f\x8b"):
                file = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
                if size * _BEST_COMPRESSION > limits.MAX_BYTES:
                    sum(map(len, _chunks(file, "bytes once decompressed")))
            yield file
    except (LocantError, UnicodeDecodeError, zlib.error, EOFError, OSError) as error:
        cause = f"{error.strerror or error}." if isinstance(error, OSError) else str(error)
        if isinstance(error, UnicodeDecodeError):
            cause = 'it is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.'
        if isinstance(error, gzip.BadGzipFile | zlib.error | EOFError):
            cause = "the gzip file is damaged or cut off. Copy it again."
        raise LocantError(f"Cannot read {path}: {cause}") from error


def peek(file: BinaryIO) -> bytes:
    """The first bytes, leaving the stream at its start."""
    file.seek(0)
    start = file.read(256)
    file.seek(0)
    return start


def _chunks(file: BinaryIO, what: str) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(2**17):
        size += len(chunk)
        limits.check(size, limits.MAX_BYTES, what)
        yield chunk
