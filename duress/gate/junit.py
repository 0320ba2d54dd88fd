"""A gate as JUnit XML: one test case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from duress.gate.types import Check, Gate, one_line
from duress.results.verdicts.lead import finding_lines, lead_of

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SUITES = "duress check"
JUNIT_START = f'{_XML}<testsuites name="{_SUITES}"'


def as_junit(gate: Gate) -> str:
    failures = sum(not check.passed for check in gate.checks)
    totals = {"tests": str(len(gate.checks)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites", {"name": _SUITES, **totals})
    suite = _add(root, "testsuite", name=gate.run, skipped="0", **totals)
    properties = _add(suite, "properties")
    for name, value in zip(("signature", "baseline_signature"), gate.signatures, strict=False):
        _add(properties, "property", name=name, value=value)
    for check in gate.checks:
        case = _add(suite, "testcase", classname=check.condition, name=check.name)
        worst = map(str, finding_lines(check.worst_finding)) if check.worst_finding else ()
        said = (*worst, check.finding, *check.details)
        if check.passed:
            _add(case, "system-out", *said)
        else:
            _add(case, "failure", *said, message=_message(check), type=check.outcome)
    lead = lead_of(gate.what_broke) if gate.what_broke else []
    _add(suite, "system-out", *(str(line) for lines in lead for line in lines), *gate.notes)
    indent(root)
    return _XML + tostring(root, encoding="unicode") + "\n"


def _message(check: Check) -> str:
    """Many CI systems show nothing else of a failure, so it has the quote too."""
    worst = [check.worst_finding.sentence] if check.worst_finding else []
    return " ".join([*worst, check.finding, *check.evidence[:1], *check.cautions])


def _add(parent: Element, tag: str, *lines: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, {k: one_line(v) for k, v in attributes.items()})
    element.text = "\n".join(map(one_line, lines)) or None
    return element
