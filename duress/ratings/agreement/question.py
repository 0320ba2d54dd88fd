"""One score or tag, with what the judge and each rater answered."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from statistics import fmean

from duress.results.ratings.values import Answers


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    binary: bool
    judge: dict[str, float]
    answers: Answers

    def points(self) -> dict[str, tuple[float, float]]:
        """(judge, mean of the raters) for each item that has both."""
        return {
            id_: (rounded_mean([self.judge[id_]]), rounded_mean(by_rater.values()))
            for id_, by_rater in sorted(self.answers.items())
            if id_ in self.judge
        }

    def answered_by(self, raters: Collection[str]) -> "Question":
        kept = {
            id_: {rater: value for rater, value in by_rater.items() if rater in raters}
            for id_, by_rater in self.answers.items()
        }
        return replace(self, answers={id_: by_rater for id_, by_rater in kept.items() if by_rater})


def rounded_mean(values: Iterable[float]) -> float:
    """Without the error of floating point, by which three times 7.1 would not average 7.1."""
    return float(f"{fmean(values):.12g}")
