"""Dataclasses of arrays as bytes. Unlike a pickle, the bytes cannot run code."""

import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np

from locant.matching.names import MAP_VERSION

Kept = TypeVar("Kept")
_HEADER = f"locant map {MAP_VERSION}\n".encode()


def pack(value: object) -> bytes:
    return _HEADER + zlib.compress(msgspec.msgpack.encode(value, enc_hook=_flat), level=1)


def unpack(data: bytes, kind: type[Kept]) -> Kept:
    """Raises ValueError for another layout, and for damage, which zlib's checksum shows."""
    if not data.startswith(_HEADER):
        raise ValueError("This is not a map of the present layout.")
    try:
        packed = zlib.decompress(memoryview(data)[len(_HEADER) :])
        return msgspec.msgpack.decode(packed, type=kind, dec_hook=_array)
    except (zlib.error, msgspec.DecodeError) as error:
        raise ValueError(f"The stored map is damaged: {error}") from error


def _flat(array: np.ndarray) -> tuple[str, tuple[int, ...], Any]:
    content = array.tolist() if array.dtype == object else np.ascontiguousarray(array).data
    return array.dtype.str, array.shape, content


def _array(_kind: type, flat: tuple[str, list[int], Any]) -> np.ndarray:
    dtype, shape, content = flat
    if isinstance(content, list):
        return np.array(content, object)
    return np.frombuffer(content, dtype).reshape(shape)
