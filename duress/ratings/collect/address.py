"""The rating page's address, which a page that was left open must find again after a restart.

A browser keeps unsaved answers by port, so a rater's port is remembered. The token in the address
is new at each start, since whoever takes the port in between sees the old one. An open page works
out the new token from a key, which is kept in the user's own folder and never in the run's.
"""

import hmac
import os
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field, ValidationError

from duress.settings.home import user_folder
from run_store.errors import InputError
from run_store.records import Record

HOST = "127.0.0.1"
_PORTS_KEPT = 4


class _Remembered(Record):
    key: str = Field(default_factory=lambda: secrets.token_hex(32), min_length=64)
    ports: tuple[int, ...] = ()
    """The latest first. A rater who starts two servers at once has two."""


@dataclass(frozen=True)
class Address:
    listener: socket.socket
    key: str
    salt: str
    """Public, and new at each start."""
    notes: list[str]

    @property
    def port(self) -> int:
        return int(self.listener.getsockname()[1])

    @property
    def token(self) -> str:
        """saving.js has the same formula. The port is in it so that no other port can relay."""
        message = f"{self.port} {self.salt}".encode()
        return hmac.new(self.key.encode(), message, "sha256").hexdigest()[:32]

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/{self.token}/"


def open_address(session_id: str, port: int) -> Address:
    """Listen on `port`, or with 0 on the one that this rater of this run had before."""
    path = user_folder() / "rating-pages" / f"{session_id}.json"
    try:
        before = _Remembered.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        before = _Remembered()
    listener = _listen(port, () if port else before.ports)
    port, notes = listener.getsockname()[1], []
    if before.ports and port not in before.ports:
        notes.append(
            f"The page was on port {before.ports[0]} before. If answers were left unsaved there, "
            f"the browser still has them: save them with --port {before.ports[0]} once it is free."
        )
    ports = tuple(dict.fromkeys((port, *before.ports)))[:_PORTS_KEPT]
    try:
        _remember(_Remembered(key=before.key, ports=ports), path)
    except OSError as error:
        notes.append(
            f"{path.parent} cannot be written ({error.strerror}), so an open page will not follow "
            f"a restart. Restart with --port {port} and open the new address."
        )
    return Address(listener, before.key, secrets.token_hex(16), notes)


def _listen(port: int, preferred: tuple[int, ...]) -> socket.socket:
    for each in preferred:
        with suppress(OSError, OverflowError):
            return socket.create_server((HOST, each))
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        why = error.strerror if isinstance(error, OSError) else "there is no such port"
        raise InputError(
            f"Port {port} cannot be used ({str(why).partition(' (')[0]}). "
            "Name another, or leave out --port."
        ) from None


def _remember(remembered: _Remembered, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_text(remembered.model_dump_json(), encoding="utf-8")
        os.chmod(draft, 0o600)
        draft.replace(path)
