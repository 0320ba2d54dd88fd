"""What a study provides so that `export --study` writes its runs and `rerun` plays them again."""

from abc import abstractmethod
from typing import Any

from duress.engine.context import RunContext
from duress.engine.plan import Plan
from duress.settings.run_settings import RunSettings
from duress.studies.study import Study
from run_store.records import Item
from run_store.store import Store
from simulator.dialogue.script import Script


class Rerunnable(Study):
    """A study whose dialogues follow from its items, conditions and stored settings alone."""

    def record_of(self, item: Item) -> dict[str, Any]:
        """The item as a line of the study's folder."""
        return item.profile

    @abstractmethod
    def restore(self, record: Any, place: str, settings: RunSettings) -> tuple[Item, Script]:
        """From such a line, which somebody may have edited. `place` names it in an error."""

    def with_own_work(self, plan: Plan) -> Plan:
        """With what the study does beside the dialogues and their verdicts."""
        return plan

    async def after_rerun(self, store: Store, context: RunContext) -> list[str]:
        """As `after_dialogues`, going by the run's stored settings."""
        return []
