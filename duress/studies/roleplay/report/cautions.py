"""The cautions that go with the finding of a role-play report."""

from duress.results.formatting import counted
from duress.studies.roleplay.tables import fidelity_notes
from duress.studies.roleplay.types import Fidelities


def cautions(result: Fidelities) -> list[str]:
    everyone = [actor.overall for actor in result.conditions]
    planned, scored = sum(p.planned for p in everyone), sum(p.fidelity.n for p in everyone)
    notes = []
    if planned > scored:
        notes.append(
            f"Of {counted(planned, 'scene')} planned, {planned - scored:,} lack a verdict and are "
            "left out. The tables by level give the reasons."
        )
    if result.remaining:
        notes.append(f"The run is not finished: {counted(result.remaining, 'scene')} to go.")
    return notes


def on_fidelity(result: Fidelities) -> list[str]:
    """They stand beside the figures by level."""
    everyone = [actor.overall for actor in result.conditions]
    scored = sum(played.fidelity.n for played in everyone)
    notes = [each for each in fidelity_notes(result) if each not in result.notes]
    if clamped := sum(played.at_ceiling for played in everyone):
        notes.append(
            f"Fidelity sits at its clamp of 5 in {clamped:,} of {counted(scored, 'scored scene')}. "
            "Among them, only the penalty per utterance tells better from worse."
        )
    if scored and not any(actor.corrected for actor in result.conditions):
        notes.append("The figures are the critic's own. No human ratings correct them.")
    return notes
