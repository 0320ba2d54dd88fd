"""Who made a rating, a person or a model, and whose ratings the judge is held against."""

from collections.abc import Iterable, Iterator, Sequence

from run_store.records import Rating

MODEL_PREFIX = "model:"
"""A rater with a name that starts so is a model. The mark goes wherever the name is shown."""


def is_model(rater: str) -> bool:
    return rater.casefold().startswith(MODEL_PREFIX)


def reference_raters(ratings: Iterable[Rating]) -> set[str]:
    """Those whose ratings count: the people, or the models if no person has given an answer.

    The two are never averaged, so that a model cannot change a figure published as human.
    """
    raters = {r.rater for r in ratings if r.scores or (r.tags and r.finished)}
    return {rater for rater in raters if not is_model(rater)} or raters


def reference_ratings(ratings: Sequence[Rating]) -> list[Rating]:
    """The ratings by the same kind of rater as the reference raters."""
    by_models = any(map(is_model, reference_raters(ratings)))
    return [rating for rating in ratings if is_model(rating.rater) == by_models]


def model_notes(ratings: Sequence[Rating]) -> Iterator[str]:
    """What a reader must know of a model's ratings, wherever figures rest on ratings."""
    names = ", ".join(sorted({rating.rater for rating in ratings if is_model(rating.rater)}))
    if any(map(is_model, reference_raters(ratings))):
        yield (
            f"The ratings are model-labelled ({names}). Agreement and corrected figures set one "
            "model against another, and both can be wrong in the same way."
        )
    elif names:
        yield (
            f"Model-labelled ratings ({names}) are left out of the judge's agreement and of "
            "corrected figures, which rest on the other raters alone."
        )
