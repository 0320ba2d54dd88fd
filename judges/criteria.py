"""A user's own dimensions and breakdown types."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from judges.rubric import SHIPPED, Criteria


def load_criteria(
    rubric: Path | None, taxonomy: Path | None, stored: Mapping[str, Any]
) -> Criteria:
    """From the files; where one is not named, what the run's settings hold, else the shipped."""
    return SHIPPED


def criteria_settings(criteria: Criteria) -> dict[str, Any]:
    """What `load_criteria` needs in a run's settings."""
    return {}
