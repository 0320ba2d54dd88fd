"""A run's conditions in a sentence, by what tells them apart."""

from collections.abc import Iterable

_PACING = {"pacing=on": "with pacing", "pacing=off": "without pacing"}


def condition_words(names: Iterable[str]) -> dict[str, str]:
    """By name: "without pacing", or "with llama3". Empty words for a run's only condition."""
    parts = {name: name.split(" ") for name in names}
    if len(parts) == 1:
        return dict.fromkeys(parts, "")
    found = {}
    for name, own in parts.items():
        shared = [word for word in own if all(word in other for other in parts.values())]
        apart = " ".join(word for word in own if word not in shared)
        # The first word is the model's, and stays so that the phrase has a subject.
        kept = [own[0], *(word for word in own[1:] if word not in shared or "=" not in word)]
        found[name] = _PACING.get(apart) or f"with {' '.join(kept)}"
    return found
