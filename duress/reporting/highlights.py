"""What broke, as the top of a report shows it."""

from urllib.parse import urlencode

from duress.reporting.exhibits import Highlight
from duress.results.verdicts.what_broke import Finding

QUOTE_CHARACTERS = 160
"""Of each line of a quote, so that a phone's first screen holds what to do next as well."""


def address(**state: object) -> str:
    """A link to the transcript browser. The keywords are its menus, `dialogue` and `turn`."""
    return f"#{urlencode(state)}"


def highlight(finding: Finding, **state: object) -> Highlight:
    """`state` opens the example in the browser."""
    commands = [("Shrink it to a test case", finding.shrink)] if finding.shrink else []
    return Highlight(
        sentence=finding.sentence,
        how_often=finding.how_often,
        quote=finding.example.lines(QUOTE_CHARACTERS),
        address=address(**state, turn=finding.example.turn),
        commands=commands or [("Print it", finding.show)],
        caveat=finding.caveat,
    )
