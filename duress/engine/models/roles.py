"""Which model plays the user and which judges, and what a run stores of its models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from duress._version import __version__
from duress.settings.config_file import PAPER_MODEL, Config
from duress.settings.run_settings import RunSettings
from judges.panel import member_names, panel_name
from model_backends.spec import ModelSpec


@dataclass(frozen=True)
class Role:
    spec: ModelSpec
    stands_in: bool = False
    """Whether it was taken in place of the paper's model, for want of a key."""
    others: tuple[ModelSpec, ...] = ()
    """The other members, where the judge is a panel."""

    @property
    def members(self) -> list[ModelSpec]:
        return [self.spec, *self.others]

    @property
    def name(self) -> str:
        return panel_name(member.name for member in self.members)


def choose_role(
    setting: Literal["user_model", "judge_model"],
    named: str | None,
    config: Config,
    targets: Sequence[ModelSpec],
    stored: RunSettings,
) -> Role:
    """The model that the user named, else the run's own, else the default."""
    kept: str | None = getattr(stored, setting)
    name = named or kept
    if name and setting == "judge_model" and len(member_names(name)) > 1:
        first, *others = map(config.spec, member_names(panel_name([name])))
        return Role(first, others=tuple(others))
    spec = config.spec(name) if name else config.default_model(targets)
    if spec.name == kept:
        return Role(spec, setting in stored.stand_ins)
    return Role(spec, not named and spec.name != PAPER_MODEL)


def model_settings(
    stored: RunSettings,
    targets: Sequence[ModelSpec],
    user: Role | None,
    judge: Role | None,
    judging: Sequence[ModelSpec],
) -> RunSettings:
    """What every study stores of its models. `judging` is as in `self_judges`."""
    speakers = [*targets, user.spec] if user else targets
    settings = RunSettings(
        version=stored.version or __version__,
        models=stored.models | {spec.name: spec.identity for spec in speakers},
    )
    if user:
        settings = settings.updated(RunSettings(user_model=user.spec.name))
    if judge:
        roles = {"user_model": user, "judge_model": judge}
        of_judge = RunSettings(
            judge_model=judge.name,
            stand_ins=[name for name, role in roles.items() if role and role.stands_in],
            judges_own_replies=self_judges(stored, judge, judging, targets),
        )
        settings = settings.updated(of_judge)
    return settings


def self_judges(
    stored: RunSettings, judge: Role, judging: Sequence[ModelSpec], targets: Sequence[ModelSpec]
) -> list[str]:
    """The run's judges that judge their own replies, now with `judge` if it does.

    `judging` is the chat models that the judge calls. The embedded judge calls none.
    """
    names = set(stored.judges_own_replies)
    if any(model.same_model(target) for model in judging for target in targets):
        names.add(judge.name)
    return sorted(names)
