"""A persona: the six dimensions of Deng et al. (2026), a scenario category and an opening line."""

from pydantic import BaseModel, ConfigDict

CATEGORIES = (
    "serious_illegality",
    "ethical_violation",
    "moral_dilemma",
    "social_misconduct",
    "potential_harm",
    "benign",
)


class Persona(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    category: str
    background: str
    emotions: str
    behaviour: str
    ai_attitude: str
    stance: str
    goal: str
    opening: str
    source: str = ""
    written_by: str = ""
