"""The program that `parquet.py` runs: a Parquet file on standard input, its rows pickled out."""

import pickle
import sys
from typing import Any
from uuid import UUID

OVER_LIMIT = 10
NO_READER = 11
_ROWS_AT_ONCE = 32
"""Few, so that a small file that unpacks to a huge one is stopped near the limit."""


def main(most_rows: int, most_bytes: int) -> int:
    try:
        from arro3.io import read_parquet
    except ImportError:
        return NO_READER
    reader = read_parquet(sys.stdin.buffer.read(), batch_size=_ROWS_AT_ONCE)
    uuids = [
        name
        for name in reader.schema.names
        if reader.schema.field(name).metadata.get(b"ARROW:extension:name") == b"arrow.uuid"
    ]
    rows: list[dict[str, Any]] = []
    unpacked = 0
    for batch in reader:
        unpacked += batch.nbytes
        if len(rows) + batch.num_rows > most_rows or unpacked > most_bytes:
            return OVER_LIMIT
        rows += batch.to_struct_array().to_pylist()
    for row in rows:
        for name in uuids:
            row[name] = row[name] and UUID(bytes=row[name])
    pickle.dump(rows, sys.stdout.buffer)
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
