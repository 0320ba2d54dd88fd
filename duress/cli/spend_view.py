"""Tokens and money in the terminal."""

from duress.cli.output import say
from duress.studies.figures import Spend


def print_spend(by_role: list[Spend]) -> None:
    for spend in by_role:
        cost = "" if spend.cost is None else f", costing {spend.cost:,.2f}"
        tokens = f"{spend.prompt_tokens:,} in, {spend.completion_tokens:,} out"
        say(f"Tokens of the {spend.role}, {spend.model}: {tokens}{cost}", "dim")
