"""Reading the rows of a Parquet file.

The reader, Apache's arrow-rs through arro3, aborts its process on some damaged files. So it runs
in a process of its own, `parquet_child.py`.
"""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

from run_store.errors import InputError
from run_store.files import limits, parquet_child
from run_store.files.text_files import read_bytes, records_of


def read_parquet_records(path: Path) -> list[tuple[str, Any]]:
    """Each row with its place. Nested columns come as lists and dictionaries."""
    most = [str(limits.MAX_RECORDS), str(limits.MAX_FILE_BYTES)]
    # -P keeps the modules beside the script from hiding the standard library's.
    command = [sys.executable, "-P", parquet_child.__file__, *most]
    done = subprocess.run(command, input=read_bytes(path), capture_output=True)
    if done.returncode == parquet_child.OVER_LIMIT:
        raise InputError(
            f"{path} is over the limit of {limits.MAX_RECORDS:,} records or "
            f"{limits.MAX_FILE_BYTES // 10**6} MB unpacked. Split it."
        )
    if done.returncode == parquet_child.NO_READER:
        raise InputError(f"Reading {path} needs arro3. Run: pip install arro3-io")
    if done.returncode:
        raise InputError(f"{path} is not a whole Parquet file. Download it again.")
    return records_of(pickle.loads(done.stdout), path)
