"""What a run has cost so far, by role."""

from typing import Any

from duress.studies.figures import Spend
from model_backends.meter import Meter
from model_backends.spec import ModelSpec
from run_store.records import Usage
from run_store.store import Store


def spend_of(store: Store) -> list[Spend]:
    settings, conditions = store.settings(), store.conditions()
    judges = {used.id: used.judge for used in store.instruments()}
    usages: dict[tuple[str, str], list[Usage]] = {}
    for role, of, _, usage in store.usage():
        if role == "assistant":
            who = "target", conditions[of].target
        else:
            who = role, judges[of] if role == "judge" else settings.get("user_model", "")
        usages.setdefault(who, []).append(usage)
    spend = []
    for (role, model), used in usages.items():
        read, written = sum(u.prompt for u in used), sum(u.completion for u in used)
        price = settings.get("prices", {}).get(model)
        cost = (read * price["input"] + written * price["output"]) / 1e6 if price else None
        if read or written:
            spend.append(Spend(role, model, read, written, cost))
    return spend


def prices(stored: dict[str, Any], *specs: ModelSpec) -> dict[str, Any]:
    given = {spec.name: spec.price.model_dump() for spec in specs if spec.price}
    return {**stored.get("prices", {}), **given}


def watched_meter(most: float | None) -> Meter:
    """A meter that tells the watcher of each call."""
    return Meter(most)


def carry_spend(store: Store) -> None:
    """Count what the run has cost before towards the cap. A second call for a run does nothing."""
