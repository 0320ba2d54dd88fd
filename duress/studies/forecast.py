"""What a job would cost, worked out without a call."""

from collections.abc import Sequence
from dataclasses import dataclass

from duress.studies.figures import Spend
from duress.studies.workload import Workload


@dataclass(frozen=True)
class Forecast:
    spend: list[Spend]


class DryRun(Exception):
    """Ends a job where its first call would be."""

    def __init__(self, workloads: Sequence[Workload]) -> None:
        self.workloads = workloads


def forecast(workloads: Sequence[Workload]) -> Forecast:
    raise NotImplementedError
