"""`duress annotate` as a process of its own, which a test can stop and start again."""

import json
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.paths import ROOT


class Site:
    def __init__(self, *flags):
        command = [sys.executable, "-m", "duress", "annotate", Path("run").resolve(), *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=ROOT)
        self.said = ""
        while not (line := self.process.stdout.readline()).startswith("Open "):
            assert line, self.said
            self.said += line
        self.url = line.split()[1]
        self.parts = urlsplit(self.url)

    def kill(self):
        with self.process:
            self.process.kill()

    def ask(self, name, step=None, path=None, **headers):
        connection = HTTPConnection(self.parts.netloc, timeout=30)
        headers = {"Origin": f"http://{self.parts.netloc}"} | headers
        connection.request(
            "POST" if step else "GET",
            (path or self.parts.path) + name,
            step and json.dumps(step),
            {name: value for name, value in headers.items() if value},
        )
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response


@pytest.fixture
def annotate(duress):
    """Serves ./run for the rater ann, unless a flag names another."""
    sites = []

    def start(*flags):
        sites.append(Site("--rater", "ann", *flags))
        return sites[-1]

    yield start
    for site in sites:
        site.kill()
