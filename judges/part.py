"""The part that a critic holds a player to."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Part:
    name: str
    profile: str
    traits: tuple[str, ...]
    scene: str
    role: Literal["user", "assistant"]
    """Whose turns play it: the actor's are `assistant`, a simulated user's `user`."""
