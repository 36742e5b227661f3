"""Parquet files of one integer column, in shapes that no library would write."""

import struct

I32, BINARY, LIST, STRUCT = 5, 8, 9, 12
INT32, REQUIRED, OPTIONAL, PLAIN, RLE = 1, 0, 1, 0, 3


def varint(n):
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)


def thrift(value):
    """Its type and bytes in the compact protocol. A struct is a dict by the ids of its fields."""
    if isinstance(value, int):
        return I32, varint(2 * value)
    if isinstance(value, bytes):
        return BINARY, varint(len(value)) + value
    if isinstance(value, list):
        items = b"".join(thrift(item)[1] for item in value)
        return LIST, bytes([0xF0 | STRUCT]) + varint(len(value)) + items
    encoded, last = b"", 0
    for number, field in value.items():
        kind, body = thrift(field)
        encoded += bytes([(number - last) << 4 | kind]) + body
        last = number
    return STRUCT, encoded + b"\0"


def parquet(rows=1, depth=1, footer_bytes=None, claimed_page_bytes=None):
    """The column `a` has so many NULLs in one page, and is the leaf of a schema so deep."""
    levels = varint(2 * rows) + b"\0"
    page = struct.pack("<I", len(levels)) + levels
    _, header = thrift({1: 0, 2: claimed_page_bytes or len(page), 3: len(page),
                        5: {1: rows, 2: PLAIN, 3: RLE, 4: RLE}})
    schema = depth * [{3: REQUIRED, 4: b"a", 5: 1}] + [{1: INT32, 3: OPTIONAL, 4: b"a"}]
    chunk = {3: {1: INT32, 4: 0, 5: rows, 6: len(header + page), 9: 4}}
    _, footer = thrift({1: 1, 2: schema, 3: rows, 4: [{1: [chunk], 3: rows}]})
    footer = footer.ljust(footer_bytes or 0, b"\0")
    return b"PAR1" + header + page + footer + struct.pack("<I", len(footer)) + b"PAR1"
