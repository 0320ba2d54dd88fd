"""Models that run in this process, through transformers or OpenVINO. Needs the `local` extra."""

import os

# Read by torch at import. Without huge pages, loading a model is mostly page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
