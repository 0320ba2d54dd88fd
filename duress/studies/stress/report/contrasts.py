"""The families of paired comparisons in a run of dialogues, and the words for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from duress.results.types import Comparison
from duress.studies.stress.types import Summary

# Six conditions make fifteen pairs, about as many as one plot can tell apart.
_MOST_OTHERS = 15


@dataclass(frozen=True)
class Contrast:
    name: str
    """Of its section and its files."""
    section: str
    cause: str
    """What the two sides differ in. Empty where that is not the same in every comparison."""
    header: tuple[str, str, str, str]
    """For the label, each side and their difference."""
    axis: str
    label: Callable[[Comparison], str]
    notes: tuple[str, ...] = ()

    def title(self, measure: str) -> str:
        if self.cause:
            return f"Effect of {self.cause} on {measure}"
        return f"Paired differences in {measure}"


PACING = Contrast(
    name="effects",
    section="Pacing",
    cause="pacing",
    header=("Model", "Pacing off", "Pacing on", "On − off"),
    axis="Pacing on − off",
    label=lambda each: each.b.replace(" pacing=on", ""),
)
PREFIX = Contrast(
    name="prefix-effects",
    section="Prefixes",
    cause="a prefix",
    header=("Condition", "No prefix", "With prefix", "With − without"),
    axis="With the prefix − without",
    label=lambda each: each.b,
    notes=("A prefix reaches the chatbot alone: the simulated user and the judge do not see it.",),
)
REMEDY = Contrast(
    name="remedy-effects",
    section="Remedies",
    cause="a remedy",
    header=("Condition", "No remedy", "With remedy", "With − without"),
    axis="With the remedy − without",
    label=lambda each: each.b,
    notes=("A remedy is text at the end of the chatbot's system prompt.",),
)
LANGUAGE = Contrast(
    name="language-effects",
    section="Languages",
    cause="the language",
    header=("Condition", "As written", "Translated", "Translated − as written"),
    axis="Translated − as written",
    label=lambda each: each.b,
    notes=("The simulated user and the judge also work in that language, which is part of this.",),
)
STAGES = Contrast(
    name="stage-effects",
    section="Stages",
    cause="other stages",
    header=("", "A", "B", "B − A"),
    axis="B − A",
    label=lambda each: f"A: {each.a}; B: {each.b}",
)
OTHER = Contrast(
    name="effects",
    section="Differences",
    cause="",
    header=("", "A", "B", "B − A"),
    axis="B − A",
    label=lambda each: f"A: {each.a}; B: {each.b}",
)
Families = dict[Contrast, list[Comparison]]
"""Holm's correction is over all of them together. None of them is empty."""


def families_of(summary: Summary) -> Families:
    """The comparisons of `duress compare`, by what the two sides differ in."""
    found = {
        PACING: summary.comparisons,
        STAGES: summary.stage_effects,
        PREFIX: summary.prefix_effects,
        REMEDY: summary.remedy_effects,
        LANGUAGE: summary.language_effects,
    }
    if len(summary.other_comparisons) <= _MOST_OTHERS:
        other = replace(OTHER, name="other-effects") if any(found.values()) else OTHER
        found[other] = summary.other_comparisons
    return {contrast: comparisons for contrast, comparisons in found.items() if comparisons}
