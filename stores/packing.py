"""How a checkpoint's bytes are compressed."""

import threading
import zlib

import zstandard

_packer, _packing = zstandard.ZstdCompressor(level=-1), threading.Lock()  # entropy coding would treble the time


def compress(data: bytes) -> bytes:
    with _packing:
        return _packer.compress(data)


def decompress(data: bytes) -> bytes:
    """Format 1 used zlib."""
    return zstandard.decompress(data) if data.startswith(zstandard.FRAME_HEADER) else zlib.decompress(data)
