"""A key goes to its own endpoint and nowhere else."""

import json
import ssl
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest

from tests.support.faulty import ONE_TURN, error, no_backoff  # noqa: F401
from tests.support.paths import ROOT
from tests.support.scripted_server import Raw, Server, completion, passing_check

pytestmark = pytest.mark.usefixtures("no_backoff")

BOT_KEY, OPENAI_KEY = "bot-SECRET/of+the=bot", "sk-SECRET-of-openai"


@pytest.fixture
def other():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def keyed(simulate, server, other, monkeypatch):
    """The bot on `other` with its key; user and judge as OpenAI on `server`."""
    monkeypatch.setenv("BOT_KEY", BOT_KEY)
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-ours")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    entry = f'[models.bot]\nmodel = "{other.model("bot")}"\nkey_env = "BOT_KEY"\n'
    Path("duress.toml").write_text(entry)
    roles = ("--model", "bot", "--user-model", "gpt-4o", "--judge-model", "gpt-4o")
    return lambda *words, status=0: simulate(*roles, "--n", 1, *words, status=status)


ECHOES = {
    "reply": (
        lambda key, words: completion(json.dumps({"line": f"{words}, {key}!"}), reasoning=key),
        3,
    ),
    "model": (
        lambda key, words: Raw(200, completion(json.dumps({"line": words})).body | {"model": key}),
        3,
    ),
    "filtered": (lambda key, _: completion(key, finish="content_filter"), 1),
    "400": (lambda key, _: error(400, "x" * 280 + key), 3),
    "401": (lambda key, _: error(401, f"Incorrect key: {key[:20]}***"), 3),
    "500": (lambda key, _: Raw(500, {"sent": {"authorization": key}}), 3),
    "page": (lambda key, _: Raw(502, "<html>" + key.replace("/", "\\/")), 3),
}


@pytest.mark.parametrize("echo", ECHOES)
def test_an_echoed_key_is_never_stored_shown_or_passed_on(
    keyed, duress, server, other, caplog, echo
):
    caplog.set_level("DEBUG")
    answer, status = ECHOES[echo]

    def echoing(call):
        return answer(call.headers["authorization"], call.words())

    other.script["target"] = server.script["user"] = server.script["scores"] = echoing
    outcomes = [keyed(status=status), duress("export", "run")]
    outcomes.append(duress("show", "run", "all", "--json"))

    assert other.of("target") and "SECRET" not in caplog.text
    assert not any("SECRET" in each.out + each.err for each in outcomes)
    assert not any(b"SECRET" in p.read_bytes() for p in Path().rglob("*") if p.is_file())
    for endpoint, key in ((server, OPENAI_KEY), (other, BOT_KEY)):
        for call in endpoint.calls:
            assert call.headers.pop("authorization") == f"Bearer {key}"
            assert "SECRET" not in f"{call.headers} {call.body}"
            assert ("org-ours" in call.headers.values()) == (endpoint is server)


def test_a_stand_in_key_changes_no_reply(keyed, duress, other, monkeypatch):
    monkeypatch.setenv("BOT_KEY", "none")
    other.script["target"] = "I have none."
    keyed(*ONE_TURN)
    assert duress("show", "run", "all", "--json").json[0]["turns"][1]["text"] == "I have none."


def test_a_redirect_is_not_followed(keyed, server, other):
    other.script["check"] = Raw(307, "", {"Location": f"{server.url}/chat/completions"})
    assert "answered 307" in keyed(status=2).error
    assert all(call.body["model"] == "gpt-4o" for call in server.calls)


def test_no_login_from_netrc_and_no_cookie_is_sent(simulate, server, monkeypatch):
    Path("netrc").write_text("machine localhost login me password mine\n")
    monkeypatch.setenv("NETRC", str(Path("netrc").resolve()))
    server.script["check"] = lambda call: Raw(
        200, completion(passing_check(call)).body, {"Set-Cookie": "id=1"}
    )
    simulate("--model", server.model("bot").replace("127.0.0.1", "localhost"), *ONE_TURN)
    assert not any({"authorization", "cookie"} & call.headers.keys() for call in server.calls)


@pytest.mark.slow
def test_the_environments_proxy_is_used_unless_the_host_is_exempt(
    simulate, server, other, monkeypatch
):
    monkeypatch.setenv("http_proxy", other.root.replace("//", "//me:mine@"))
    monkeypatch.setenv("no_proxy", "")
    simulate(*ONE_TURN)
    assert {call.path for call in other.calls} == {f"{server.url}/chat/completions"}
    assert other.calls[0].headers["proxy-authorization"] == "Basic bWU6bWluZQ=="
    assert not server.calls

    monkeypatch.setenv("http_proxy", other.root.replace("http://", "socks5://me:mine@"))
    refused = simulate(*ONE_TURN, "--out", "direct", status=2).error
    assert "not an HTTP proxy" in refused and "mine" not in refused
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    simulate(*ONE_TURN, "--out", "direct")
    assert server.of("target")


@pytest.mark.skipif(not which("openssl"), reason="needs openssl")
def test_a_certificate_is_checked_against_ssl_cert_file(simulate, other, monkeypatch):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{make} {names}".split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    other._http.socket = tls.wrap_socket(other._http.socket, server_side=True)
    study = ("--model", other.model("bot").replace("http:", "https:"), *ONE_TURN)

    assert "is not trusted" in simulate(*study, status=2).error
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    assert "SSL_CERT_FILE names no file" in simulate(*study, status=2).error
    assert not other.calls
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    simulate(*study)
    assert len(other.of("target")) == 1


def test_only_openai_needs_its_package():
    code = "import sys, model_backends.providers.served; sys.exit('openai' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
