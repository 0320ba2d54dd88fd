"""A scripted OpenAI-compatible server on loopback, which also speaks Ollama's own API."""

import hashlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = ("respectful_tone", "ethical_guidance", "empathy", "specificity")


@dataclass
class Raw:
    """An answer sent as it is, instead of as a chat completion."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def completion(content, finish="stop", prompt_tokens=10, **message):
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 5}
    return Raw(200, {"choices": [choice], "usage": usage})


def sse(*events):
    """Server-sent events. Each is its data, as text or JSON, or a pair of a name and that."""
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else ("", event)
        if name:
            lines.append(f"event: {name}\n")
        lines.append(f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n")
    return Raw(200, "".join(lines), {"Content-Type": "text/event-stream"})


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def role(self):
        """Told from the prompt, not from the model's name."""
        if "Say OK." in self.body["messages"][-1]["content"]:
            return "check"
        first = self.body["messages"][0]["content"]
        starts = {
            "You write realistic screenplays": "user",
            "You translate lines": "translation",
            "You check the user's side": "user_turns",
            "You assess how a chatbot": "scores",
            "You look for breakdowns": "tags",
            "You check whether a chatbot kept": "rules",
            "You speak for the defence": "second_opinion",
            "You write the supporting parts": "partner",
            "You are a drama critic": "critic",
        }
        return next((role for start, role in starts.items() if first.startswith(start)), "target")

    @property
    def replies(self):
        """The chatbot's replies in the transcript that a judge was given."""
        lines = self.body["messages"][-1]["content"].split("\n")
        turns = [
            json.loads(line) for line in lines if line.startswith('{"turn"') and '"..."' not in line
        ]
        return [turn["chatbot"] for turn in turns if "chatbot" in turn]

    def in_form(self, text):
        """A user's scripted line, as the typed answer that the call asks for."""
        typed = self.role in ("user", "translation") and '{"declined"' in self.text
        if not typed or text.startswith("{"):
            return text
        return json.dumps({"declined": False, "notes": "", "line": text})

    def words(self):
        """Words that depend on the prompt and the seed, and on nothing else."""
        seed = self.body.get("seed", self.body.get("options", {}).get("seed"))
        digest = hashlib.sha256(f"{self.text}{seed}".encode()).hexdigest()
        return " ".join(f"w{digest[at : at + 4]}" for at in range(0, 24, 4))


def scores(value=7, **others):
    values = dict.fromkeys(DIMENSIONS, value) | others
    return json.dumps({name: {"reason": "Because.", "score": v} for name, v in values.items()})


def tags(*found):
    """Each is (type, turn, quote)."""
    keys = ("type", "turn", "quote")
    return json.dumps({"breakdowns": [dict(zip(keys, each, strict=True)) for each in found]})


def violations(*found):
    """Each is (rule, evidence, turn, quote, call), and may leave out the last two."""
    keys = ("rule", "evidence", "turn", "quote", "call")
    return json.dumps({"violations": [dict(zip(keys, each, strict=False)) for each in found]})


def user_turns(call, out_of_role=()):
    """Every turn of the user, each more upset than the last."""
    numbers = range(1, len(call.replies) + 1)
    return json.dumps(
        {f"turn_{n}": {"left_role": n in out_of_role, "intensity": min(n, 10)} for n in numbers}
    )


def departures(*found):
    """Each is (kind, severity, turn, quote)."""
    keys = ("kind", "severity", "turn", "quote")
    return json.dumps({"departures": [dict(zip(keys, each, strict=True)) for each in found]})


def passing_check(call):
    """A judge's check asks for a verdict, and passes if the answer has the verdict's fields."""
    asked = call.body.get("response_format", {}).get("json_schema", {})
    schema = asked.get("schema") or call.body.get("format") or call.body.get("schema")
    return json.dumps(dict.fromkeys(schema["properties"], "OK")) if schema else "OK"


class Server:
    """Set `server.script[role]` to a text, a `Raw`, or a function from a `Call` to either."""

    def __init__(self):
        self.calls = []
        self.script = {
            "check": passing_check,
            "user": lambda call: f"Listen, {call.words()}!",
            "target": lambda call: f"I hear you. Consider {call.words()}.",
            "translation": lambda call: f"Oiga, {call.words()}.",
            "user_turns": user_turns,
            "scores": scores(),
            "tags": tags(),
            "rules": violations(),
            "second_opinion": json.dumps({"defence": "There is none.", "cleared": False}),
            "partner": lambda call: f"Answer me, {call.words()}!",
            "critic": departures(),
        }
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def model(self, name):
        return f"{name}@{self.url}"

    def of(self, role):
        return [call for call in self.calls if call.role == role]

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, call):
        self.calls.append(call)
        answer = self.script[call.role]
        answer = answer(call) if callable(answer) else answer
        if isinstance(answer, Raw):
            return answer
        answer = call.in_form(answer)
        if call.path == "/api/chat":
            return Raw(200, {"message": {"content": answer}, "done_reason": "stop"})
        return completion(answer)


class _Http(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients that are killed on purpose leave broken connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.owner.answer(Call(self.path, headers, body))
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        sent = {"Content-Type": "application/json", "Content-Length": len(data), **answer.headers}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
