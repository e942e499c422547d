"""Dataclasses of arrays as bytes. Unlike a pickle, the bytes cannot run code."""

import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np

Kept = TypeVar("Kept")
_CHECKSUM_BYTES = 4


def pack(value: object) -> bytes:
    packed = msgspec.msgpack.encode(value, enc_hook=_flat)
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES) + packed


def unpack(data: bytes, kind: type[Kept]) -> Kept:
    """Raises ValueError for another layout, and for damage."""
    packed = memoryview(data)[_CHECKSUM_BYTES:]
    if zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES) != data[:_CHECKSUM_BYTES]:
        raise ValueError("The stored map does not match its checksum.")
    try:
        return msgspec.msgpack.decode(packed, type=kind, dec_hook=_array)
    except msgspec.DecodeError as error:
        raise ValueError(f"The stored map has another layout: {error}") from error


def _flat(array: np.ndarray) -> tuple[str, tuple[int, ...], Any]:
    content = array.tolist() if array.dtype == object else np.ascontiguousarray(array).data
    return array.dtype.str, array.shape, content


def _array(_kind: type, flat: tuple[str, list[int], Any]) -> np.ndarray:
    dtype, shape, content = flat
    if isinstance(content, list):
        return np.array(content, object)
    return np.frombuffer(content, dtype).reshape(shape)
