"""How far a run's judge has been shown to find each type of breakdown."""

from duress.studies.results import Results


def trust_in(results: Results) -> dict[str, str]:
    return {each.name: "unvalidated" for each in results.types}
