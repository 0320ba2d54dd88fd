"""A program written against an earlier release keeps working: the surface may only grow."""

import json

import pytest

from tests.compatibility.surface import surface
from tests.support.paths import FROZEN

RELEASES = sorted(FROZEN.glob("surface*.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


@pytest.fixture(scope="module")
def today():
    return surface()


def test_every_export_is_still_there(released, today):
    assert set(released["exports"]) <= set(today["exports"])


def test_each_command_keeps_its_flags(released, today):
    for command, flags in released["commands"].items():
        assert flags.items() <= today["commands"][command].items(), command


def test_each_function_keeps_its_parameters(released, today):
    for function, parameters in released["signatures"].items():
        now = today["signatures"][function]
        assert parameters.items() <= now.items(), function
        positional = [name for name, kind in parameters.items() if kind == "positional"]
        assert list(now)[: len(positional)] == positional, function


def test_each_result_keeps_its_fields_in_order(released, today):
    for result, fields in released["result_fields"].items():
        assert today["result_fields"][result][: len(fields)] == fields, result
