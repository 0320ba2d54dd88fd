"""The `./run` script, with a stand-in for pip that notes what it is asked for."""

import os
import subprocess
import sys

import pytest

from tests.support.paths import ROOT

PYTHON = """#!/bin/sh
case "$*" in
    "-m venv "*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
    "-m pip install"*)
        echo "$*" >>"$ASKED"
        case "$*" in *"$NO_WHEEL"*) exit 1 ;; *local*) eval "$ON_LOCAL" ;; esac
        for name in duress pytest; do
            printf '#!/bin/sh\\nexec "$REAL_PYTHON" "$@"\\n' >"${0%/*}/$name"
            chmod +x "${0%/*}/$name"
        done ;;
esac
"""
NEEDS_LOCAL = """
from model_backends.pool import local_extra
with local_extra("local"):
    print("ran")
"""


class Launcher:
    """Its `duress` and `pytest` are the real Python."""

    def __init__(self, folder):
        python = folder / "python"
        python.write_text(PYTHON)
        python.chmod(0o755)
        self.folder = folder
        self.env = os.environ | {
            "PYTHON": str(python),
            "DURESS_VENV": "venv",
            "ASKED": str(folder / "asked"),
            "REAL_PYTHON": sys.executable,
            "PYTHONPATH": str(ROOT),
            "NO_WHEEL": "no such package",
            "ON_LOCAL": "",
        }

    def __call__(self, *words, **env):
        command = [ROOT / "run", *map(str, words)]
        options = {"cwd": self.folder, "capture_output": True, "text": True}
        return subprocess.run(command, env=self.env | env, **options)

    @property
    def asked(self):
        lines = (self.folder / "asked").read_text().replace(str(ROOT), ".").splitlines()
        return [line.removeprefix("-m pip install ") for line in lines]


@pytest.fixture
def run(tmp_path):
    return Launcher(tmp_path)


@pytest.mark.slow
def test_served_models_get_the_plain_install(run, server):
    roles = {"--model": "bot", "--user-model": "user", "--judge-model": "judge"}
    flags = [word for flag, name in roles.items() for word in (flag, server.model(name))]
    done = run("duress", "-m", "duress", "simulate", *flags, "--n", 1, "--turns", 5)
    assert done.returncode == 0, done.stderr
    assert run.asked == ["-e ."]


@pytest.mark.slow
def test_a_model_named_in_the_config_file_gets_the_local_extra(run, tmp_path):
    (tmp_path / "duress.toml").write_text('[models.small]\nmodel = "hf/./not-a-model"\n')
    roles = ["--model", "small", "--user-model", "small", "--judge-model", "small"]
    run("duress", "-m", "duress", "simulate", *roles, "--n", 1, HF_HUB_OFFLINE="1")
    assert run.asked == ["-e .", "torch==2.13.0 -e .[local]"]


def test_a_system_without_the_local_extra_is_told_once(run):
    first, second = (run("duress", "-c", NEEDS_LOCAL, NO_WHEEL="[local]") for _ in range(2))
    assert first.stdout == second.stdout == "ran\n"
    assert "goes on without them" in first.stderr and not second.stderr
    assert run.asked == ["-e .", "torch==2.13.0 -e .[local]", "-e .[local]"]


@pytest.mark.slow
def test_the_command_starts_again_if_pip_replaced_a_package_in_use(run, tmp_path):
    (tmp_path / "toy.py").write_text("print('started')")
    (info := tmp_path / "toy-1.dist-info").mkdir()
    (info / "top_level.txt").write_text("toy")
    (info / "METADATA").write_text("Name: toy\nVersion: 1")
    upgrade = "printf 'Name: toy\\nVersion: 2' >toy-1.dist-info/METADATA"
    done = run("duress", "-c", f"import toy\n{NEEDS_LOCAL}", ON_LOCAL=upgrade)
    assert done.stdout.split() == ["started", "started", "ran"]


def test_other_commands_get_everything_and_duress_then_installs_nothing(run):
    assert run("pytest", "-c", "pass").returncode == 0
    assert run("duress", "-c", NEEDS_LOCAL).stdout == "ran\n"
    assert run.asked == ["-e .[test,lint]", "torch==2.13.0 -e .[local,ray,test,lint]"]
