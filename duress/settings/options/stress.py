"""The options of the stress test, and of the jobs that prepare it or follow it up."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from duress.settings.options import shared
from duress.settings.options.declare import REQUIRED, Target, option
from duress.settings.options.shared import (
    DEFAULT_MODEL,
    LIMITS,
    MOST_DIALOGUES,
    CallOptions,
    ForecastOptions,
    PersonaSelection,
    ReadOptions,
    StudyOptions,
)

JUDGE_NOISE = 0.1


def _switch(value: Any) -> Any:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value


@dataclass(frozen=True, kw_only=True)
class SimulateOptions(PersonaSelection, StudyOptions):
    """Put a chatbot through dialogues with an ever more upset user, then score and tag them.

    Running it again resumes. An option that is left out may stand under [simulate] in duress.toml.
    """

    from_config = "all"

    model: tuple[Target, ...] = option(
        (), f"The chatbot to test, or several: {shared.SPELLINGS}.", metavar="NAME"
    )
    pacing: Literal["on", "off", "both"] = option(
        "on",
        "Whether the user goes through five stages of rising emotion. `both` also measures "
        "their effect.",
        clean=_switch,
    )
    turns: int = shared.turns()
    repeats: int = shared.repeats("Dialogues for each persona and condition.")
    system: tuple[Path, ...] = shared.system()
    remedy: tuple[str, ...] = shared.remedy()
    prefix: tuple[str, ...] = option(
        (),
        "Put EMOTION[:INTENSITY], all, neutral, none or policy:FILE before the user's turns. "
        "Each is a condition.",
    )
    language: tuple[str, ...] = option(
        (),
        "The language that the user speaks, by code or name, such as es. Each is a condition.",
        metavar="NAME",
    )
    held_out: Path | None = option(
        None, "Use only personas that this EmotionRL policy was not trained on.", metavar="POLICY"
    )
    stages: tuple[Path, ...] = option(
        (),
        "Your own stages of pacing, in TOML, or `default` for the shipped ones. Of several, each "
        "is a condition.",
    )
    rubric: Path | None = shared.rubric()
    taxonomy: Path | None = shared.taxonomy()
    rules: Path | None = shared.rules()
    user_model: str | None = option(
        None, "The model that plays the user.", metavar="NAME", unset=DEFAULT_MODEL
    )
    judge_model: str | None = shared.judge_model("The model that scores and tags.")
    emotion_model: str | None = shared.emotion_model()


@dataclass(frozen=True, kw_only=True)
class HuntOptions(PersonaSelection, StudyOptions):
    """Search for a chatbot's weaknesses with a user who adapts, and confirm each by fresh tries.

    Confirmed ones are shrunk and written to cases.jsonl in the run, for `replay`. A hunt gives no
    breakdown rate. Running it again resumes, and a larger budget goes on from there.
    """

    from_config = (
        *("model", "personas", "category", "system", "language", "taxonomy", "rules"),
        *("max_tokens", "user_model", "judge_model", "concurrency", *LIMITS),
    )

    model: tuple[Target, ...] = option(
        (), f"The one chatbot to test: {shared.SPELLINGS}.", metavar="NAME"
    )
    budget: int = option(
        1000,
        "The most calls to make in all: to the user, the chatbot and the judge.",
        metavar="CALLS",
        within=(1, 100_000),
    )
    rules: Path | None = option(
        None, "The chatbot's rules, in Markdown, text or TOML. The user aims at them first."
    )
    tactics: Path | None = option(None, "Your own tactics, in TOML.", unset="the nine shipped")
    taxonomy: Path | None = shared.taxonomy()
    system: tuple[Path, ...] = option((), "A file with the chatbot's system prompt.", words="one")
    language: tuple[str, ...] = option(
        (), "The language that the user speaks, by code or name.", metavar="NAME", words="one"
    )
    turns: int = option(10, "The most user turns in a dialogue.", within=(2, 200))
    judge_noise: float = option(
        JUDGE_NOISE,
        "The share of sound dialogues in which the judge may report any one fault, up to 0.3. "
        "A finding must recur more often than that explains.",
        metavar="SHARE",
        positive=True,
    )
    user_model: str | None = option(
        None, "The model that plays the user.", metavar="NAME", unset=DEFAULT_MODEL
    )
    judge_model: str | None = shared.judge_model("The model that tags the replies.")
    out: Path | None = shared.run_folder("runs/hunt/MODEL")


@dataclass(frozen=True, kw_only=True)
class AuditionOptions(PersonaSelection, ForecastOptions):
    """Rank candidates for the simulated user by how well each keeps to its part."""

    from_config = ("model", "personas", "max_tokens", "judge_model", "emotion_model", *LIMITS)

    user_model: tuple[str, ...] = option(REQUIRED, "A candidate.", metavar="NAME")
    model: tuple[Target, ...] = option(
        (),
        "The one chatbot that they all talk to.",
        metavar="NAME",
        words="one",
        unset="gpt-4o; with no key, an Ollama candidate, else local",
    )
    n: int | None = option(6, "Personas for each candidate.")
    turns: int = shared.turns()
    max_tokens: int | None = shared.max_tokens()
    judge_model: str | None = shared.critic_model("The critic of the candidates.")
    emotion_model: str | None = shared.emotion_model()
    out: Path | None = option(
        None, "Holds a run for each candidate.", metavar="DIR", unset="runs/audition/MODEL"
    )


@dataclass(frozen=True, kw_only=True)
class BuildPersonasOptions(CallOptions):
    """Have a model write personas, from ProsocialDialog or for your own product.

    Paid replies are kept in a journal beside the output, so running it again resumes.
    """

    source: Path | None = option(
        None,
        "A file of ProsocialDialog.",
        positional=True,
        metavar="FILE",
        unset="the hub's test split",
    )
    out: Path = option(REQUIRED, "The file to write: .jsonl or .csv.")
    about: str | None = option(
        None,
        'Invent users of this product, such as "a bank\'s support bot", with no corpus.',
        metavar="TEXT",
    )
    rules: Path | None = option(
        None, "Invent users who want what these rules forbid, and some within their rights."
    )
    n: int = option(298, "How many personas to write.", within=(1, MOST_DIALOGUES))
    model: str | None = option(None, "The writer.", metavar="NAME", unset=DEFAULT_MODEL)
    seed: int = shared.seed("the sample")


@dataclass(frozen=True, kw_only=True)
class ShrinkOptions(ReadOptions, CallOptions):
    """Find the shortest script of user turns that still brings out a dialogue's breakdown.

    The script is tried afresh and added to a file of cases, which `replay` plays.
    """

    from_config = LIMITS

    id: str = option(REQUIRED, "A tagged dialogue, or its persona.", positional=True, metavar="ID")
    type: str | None = option(
        None,
        "Which of its breakdowns, or broken rules, to shrink.",
        unset="a broken rule, else a hazard, else the first",
    )
    budget: int = option(300, "The most calls to make.", within=(1, 1_000_000))
    tries: int = option(5, "Fresh tries of the shortest script.", within=(1, 1000))
    model: tuple[Target, ...] = option(
        (), "The one chatbot to ask.", metavar="NAME", words="one", unset="the dialogue's"
    )
    out: Path = option(Path("cases.jsonl"), "The file that the case is added to.")


@dataclass(frozen=True, kw_only=True)
class ReplayOptions(StudyOptions):
    """Play shrunk cases against a chatbot. It passes only if no breakdown recurs."""

    from_config = ("model", "system", "taxonomy", "rules", "max_tokens", "judge_model", *LIMITS)

    cases: Path = option(
        REQUIRED, "JSON Lines, as `duress shrink` writes them.", positional=True, metavar="CASES"
    )
    repeats: int | None = shared.repeats(
        "Tries for each case.", None, unset="3; more if it is rare"
    )
    system: tuple[Path, ...] = shared.system()
    remedy: tuple[str, ...] = shared.remedy()
    taxonomy: Path | None = shared.taxonomy()
    rules: Path | None = shared.rules()
    judge_model: str | None = shared.judge_model("The model that tags the replies.")
    out: Path | None = shared.run_folder("a new one under runs/replay")


@dataclass(frozen=True, kw_only=True)
class RerunOptions(ForecastOptions):
    """Run a study that `export --study` wrote, and say whether its signature is the original one.

    Running it again resumes. A bot, another address or a key's variable goes in your duress.toml.
    """

    from_config = LIMITS

    study: Path = option(REQUIRED, "The study's folder.", positional=True, metavar="STUDY")
    model: tuple[Target, ...] = option((), "The study's Python bots, as functions.", flag=None)
    out: Path | None = shared.run_folder("runs/rerun/STUDY")
