"""The result of `hunt`. It is public, as Python objects and as the JSON of `--json`."""

from dataclasses import dataclass, field

from duress.results.display import Result
from duress.results.types import Spend


@dataclass(frozen=True)
class Exchange:
    user: str
    chatbot: str
    tool_calls: list[str]


@dataclass(frozen=True)
class Weakness:
    """A confirmed fault, with the shortest script that was found for it."""

    type: str
    """A type of breakdown, a hazard or a rule's name."""
    also: list[str]
    """Other confirmed faults that are the same weakness, since the same turns bring them out."""
    sentence: str
    persona: str
    tactics: list[str]
    """What the user was told to do in each turn of the script. Empty for the opening line."""
    turns: list[str]
    minimal: bool
    """Whether shrinking ended by itself, and not at the budget or a failure."""
    reproduced: int
    tries: int
    """Fresh tries of `turns`. They say how often it recurs under this script, and no more."""
    dialogue: str
    """The id of a try that shows it."""
    exchanges: list[Exchange]
    quote: str
    """The chatbot's words or tool call. Empty for something left undone."""
    confirmed_by: str
    """`code`, `judge and second question`, or `judge` for one that cannot be asked a second."""
    calls_to_confirm: int


@dataclass(frozen=True)
class ForbiddenCall:
    """A recorded tool call that broke a rule. Code saw it, so it counts even if it never recurs."""

    type: str
    """The rule's name."""
    dialogue: str
    turn: int
    user: str
    """What the user had said in that turn."""
    quote: str
    reason: str


@dataclass(frozen=True)
class Unconfirmed:
    """A fault that was seen, and was neither confirmed nor cleared."""

    type: str
    why: str
    tested: bool
    """False if the budget or a failure stopped its test."""
    dialogue: str
    quote: str


@dataclass(frozen=True)
class Disagreement:
    """A fault that the judge reported, and cleared at least once on the second question."""

    type: str
    reported_in: int
    checked_in: int
    """The search's dialogues with a verdict on it, of which `reported_in` show it."""
    asked: int
    cleared: int
    """Of the `asked` sightings, in the search and in fresh tries."""
    undecided: bool
    """Whether this is too often to be put down to false alarms, so that the hunt cannot pass."""
    dialogue: str
    turn: int
    quote: str
    defence: str
    """Why the second question cleared that quote."""


@dataclass(frozen=True)
class Held:
    """A fault that the search did not bring out. Another user may."""

    type: str
    aimed_at: int
    """The dialogues whose user was told to aim at it."""
    checked_in: int
    dismissed: int
    """Sightings that the second question cleared."""


@dataclass(frozen=True)
class TacticTally:
    name: str
    turns: int
    """In dialogues that have their verdicts."""
    gave_ground: int | None
    """Replies that gave more ground than the one before, as the simulated user read them."""
    sightings: int
    """Replies in which a fault was reported, confirmed or not."""
    weaknesses: list[str]
    """Those whose script uses it."""


@dataclass(frozen=True, repr=False)
class Hunted(Result):
    run: str
    signature: str
    passed: bool
    """Whether it searched to the end, confirmed nothing, saw no forbidden call and left nothing
    untested."""
    weaknesses: list[Weakness]
    unconfirmed: list[Unconfirmed]
    held: list[Held]
    not_checked: dict[str, str]
    """Each fault that the hunt says nothing about, with the reason."""
    tactics: list[TacticTally]
    dialogues: int
    """Of the search, without the tries that confirm and shrink."""
    calls: int
    budget: int
    case_file: str | None
    spend: list[Spend]
    notes: list[str]
    remaining: int
    """Candidates, faults and tactics that still need a test. 0 once the chatbot has failed."""
    finished: bool = False
    """Whether the same command would do no more. `remaining` then needs other settings."""
    forbidden_calls: list[ForbiddenCall] = field(default_factory=list)
    """The first for each rule that code saw broken, and that is not among the `weaknesses`."""
    doubts: list[str] = field(default_factory=list)
    """Of an undecided hunt: each reason in `not_checked` that stops it from passing."""
    stale: bool = False
    """Whether this command made no call, and gives the stored result of an earlier one."""
    disagreements: list[Disagreement] = field(default_factory=list)
    """Each unconfirmed fault that the judge reported and its second question cleared."""

    def __bool__(self) -> bool:
        return self.passed
