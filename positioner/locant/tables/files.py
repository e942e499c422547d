"""Open a file, a pipe or a gzip of either, within the limit on bytes."""

import gzip
import os
import stat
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
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                file.writelines(_chunks(pipe, "bytes"))
            size = file.seek(0, os.SEEK_END)
            limits.check(size, limits.MAX_BYTES, "bytes")
            if peek(file).startswith(b"\x1f\x8b"):
                file = cast(BinaryIO, stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
                if size * _BEST_COMPRESSION > limits.MAX_BYTES:
                    sum(map(len, _chunks(file, "bytes once decompressed")))
            yield file
    except LocantError as error:
        raise LocantError(f"Cannot read {path}: {error}") from error
    except UnicodeDecodeError as error:
        raise LocantError(
            f'Cannot read {path}: it is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.'
        ) from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise LocantError(
            f"Cannot read {path}: the gzip file is damaged or cut off. Copy it again."
        ) from error
    except OSError as error:
        raise LocantError(f"Cannot read {path}: {error.strerror or error}.") from error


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
