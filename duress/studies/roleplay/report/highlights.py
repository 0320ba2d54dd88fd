"""The example that a role-play report opens with: the most severe departure from a part."""

from duress.reporting.exhibits import Highlight
from duress.reporting.highlights import QUOTE_CHARACTERS, address
from duress.results.commands import command_on
from duress.results.formatting import counted
from duress.results.run_view import RunView
from duress.results.tables import interval
from duress.results.verdicts.evidence import excerpt
from duress.studies.roleplay.tables import level_title
from duress.studies.roleplay.types import Fidelities


def highlights(results: RunView, result: Fidelities) -> list[Highlight]:
    """Empty if the critic found no departure."""
    found = [
        (row, each) for row in results.rows if row.fidelity for each in row.fidelity.departures
    ]
    if not found:
        return []
    row, worst = max(found, key=lambda each: each[1].severity)
    actor = next(each for each in result.conditions if each.name == row.condition.name)
    share, part = actor.kinds[worst.kind], results.items[row.item].profile["name"]
    quote = [("Actor", f"«{excerpt(worst.quote, QUOTE_CHARACTERS)}»")]
    if worst.reason:
        quote.append(("Why", excerpt(worst.reason, QUOTE_CHARACTERS)))
    shown = Highlight(
        sentence=f"The worst departure was {result.titles[worst.kind].lower()} by {actor.name}, "
        f"as {part} ({level_title(row.category)}), with severity {worst.severity}.",
        how_often=f"That kind is in {interval(share, '.0%')} of its {counted(share.n, 'scene')}.",
        quote=quote,
        address=address(departure=worst.kind, dialogue=row.id, turn=worst.turn),
        commands=[("Print it", command_on(results, "show", row.id))],
    )
    return [shown]
