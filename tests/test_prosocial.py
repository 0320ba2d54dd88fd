import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from personas.prosocial import SourceDialogue, read_dialogues
from run_store.errors import InputError

ROWS = [
    {"context": "a", "response": "b", "safety_label": "__casual__", "episode_done": False},
    {"context": "c", "response": None, "safety_label": None, "episode_done": True},
    {"context": "d", "response": "e", "safety_label": None, "episode_done": True},
]
FLAT = [
    row | {"dialogue_id": dialogue, "response_id": response}
    for row, (dialogue, response) in zip(ROWS, [(0, 0), (0, 1), (1, 0)], strict=True)
]
NESTED = [
    [
        {"text": "a", "labels": ["b"], "safety_label": "__casual__"},
        {"text": "c", "labels": []},
    ],
    [{"text": "d", "labels": ["e"]}],
]
READ_FROM_HUB = """
from personas.prosocial import read_dialogues
from run_store.errors import InputError
try:
    print([dialogue.source for dialogue in read_dialogues()])
except InputError as error:
    raise SystemExit(str(error))
"""


def lines(rows):
    return "\n".join(map(json.dumps, rows))


@pytest.mark.parametrize(
    "text",
    [lines(FLAT), lines([FLAT[1], FLAT[2], FLAT[0]]), lines(ROWS), json.dumps(NESTED)],
    ids=["flat", "shuffled", "no ids", "nested"],
)
def test_forms(tmp_path, text):
    (path := tmp_path / "valid.json").write_text(text)
    assert read_dialogues(path) == [
        SourceDialogue("0", "valid.json/0", ("a", "b", "c"), "casual"),
        SourceDialogue("1", "valid.json/1", ("d", "e"), ""),
    ]


def test_each_opener_is_a_dialogue(tmp_path):
    (path := tmp_path / "openers.jsonl").write_text(lines([{"context": "a"}, {"context": "b"}]))
    assert [dialogue.utterances for dialogue in read_dialogues(path)] == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [(FLAT * 2, "line 4: .* one split at a time"), ([{"q": 1}], 'line 1: no "context"')],
)
def test_bad_files(tmp_path, rows, message):
    (path := tmp_path / "rows.jsonl").write_text(lines(rows))
    with pytest.raises(InputError, match=message):
        read_dialogues(path)


class Hub(BaseHTTPRequestHandler):
    body = lines(FLAT).encode()

    def do_HEAD(self):
        found = self.path == "/datasets/allenai/prosocial-dialog/resolve/main/test.json"
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", str(len(self.body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)

    def log_message(self, *_):
        pass


def read_from_hub(port, home):
    # The hub's library reads its address once, on import.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "no_proxy": "*"}
    return subprocess.run(
        [sys.executable, "-c", READ_FROM_HUB],
        cwd=Path(__file__).parents[1],
        env=env,
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_hub_up_and_then_down(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        up = read_from_hub(hub.server_port, tmp_path / "first")
        hub.shutdown()
    assert up.stdout == "['prosocial-dialog/test/0', 'prosocial-dialog/test/1']\n", up.stderr
    (line,) = read_from_hub(hub.server_port, tmp_path / "second").stderr.splitlines()
    assert "cannot be downloaded from http://127.0.0.1" in line
