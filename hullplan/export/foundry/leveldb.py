"""Write a minimal LevelDB database that Foundry reads as a pack: one entry, in the log."""

import struct

import google_crc32c

_MAX_CHUNK_BYTES = 32_768 - 7  # a block, less its header
_FULL_RECORD, _FIRST_RECORD, _MIDDLE_RECORD, _LAST_RECORD = 1, 2, 3, 4
# The comparator; log number 3; next file 4; last sequence 0.
_VERSION_EDIT = b"\x01\x1aleveldb.BytewiseComparator\x02\x03\x03\x04\x04\x00"


def build_database(key: bytes, value: bytes) -> dict[str, bytes]:
    """Return the files, by name, of a database that maps `key` to `value`."""
    batch = struct.pack("<QIB", 1, 1, 1) + _prepend_length(key) + _prepend_length(value)
    return {
        "CURRENT": b"MANIFEST-000002\n",
        "MANIFEST-000002": _encode_log_records(_VERSION_EDIT),
        "000003.log": _encode_log_records(batch),
    }


def _prepend_length(content: bytes) -> bytes:
    """Return `content` preceded by its length as a varint."""
    length, prefix = len(content), bytearray()
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes((*prefix, length)) + content


def _encode_log_records(payload: bytes) -> bytes:
    chunks = [
        payload[start : start + _MAX_CHUNK_BYTES]
        for start in range(0, len(payload), _MAX_CHUNK_BYTES)
    ]
    kinds = (
        [_FULL_RECORD]
        if len(chunks) == 1
        else [_FIRST_RECORD, *[_MIDDLE_RECORD] * (len(chunks) - 2), _LAST_RECORD]
    )
    records = []
    for kind, chunk in zip(kinds, chunks, strict=True):
        crc = google_crc32c.value(bytes([kind]) + chunk)
        masked_crc = (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF
        records.append(struct.pack("<IHB", masked_crc, len(chunk), kind) + chunk)
    return b"".join(records)
