"""Ray's driver: joins or starts a cluster, and answers the bridge until its input ends."""

import asyncio
import os
import signal
import sys
import threading
from typing import IO, Any

import ray

from model_backends.chat import CallFailed, ModelError
from model_backends.cluster import wire
from model_backends.cluster.fleet import Fleet

_LOCAL = {
    "_node_ip_address": "127.0.0.1",
    "include_dashboard": False,
    "object_store_memory": 100 * 2**20,
    "resources": {"TPU": 0},  # Ray would ask Google's metadata address about any that it found.
}


def join(address: str) -> None:
    try:
        ray.init(address, log_to_driver=False, **(_LOCAL if address == "local" else {}))
    except ray.exceptions.AuthenticationError:
        raise ModelError(
            f"The Ray cluster at {address} and this machine disagree on the token. Copy the head's "
            "~/.ray/auth_token here, or set RAY_AUTH_MODE as it is set there."
        ) from None
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200]
        if address == "local":
            raise ModelError(f"Ray did not start ({cause}). Run without --ray.") from None
        raise ModelError(
            f"The Ray cluster at {address} could not be joined ({cause}). Run Duress on one of its "
            "nodes, with the same Ray and Python."
        ) from None


async def serve(address: str, cores: int, asked: IO[bytes], answers: IO[bytes]) -> None:
    loop, fleet, refusal = asyncio.get_running_loop(), Fleet(cores), None

    async def answer(number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            result = refusal or await getattr(fleet, method)(*arguments)
        except (CallFailed, ModelError) as error:
            result = wire.Raised.of(error)
        except Exception as error:
            said = f"The Ray cluster failed ({wire.last_line(error)}). Check it with `ray status`."
            result = wire.Raised.of(ModelError(said))
        wire.send(answers, number, result)

    def listen() -> None:
        for message in wire.received(asked):
            asyncio.run_coroutine_threadsafe(answer(*message), loop)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    threading.Thread(target=listen, daemon=True).start()
    try:
        join(address)
    except ModelError as error:
        refusal = wire.Raised.of(error)
    await asyncio.Event().wait()


def main(address: str, cores: str) -> None:
    asked, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        asyncio.run(serve(address, int(cores), asked, answers))
    finally:
        ray.shutdown(wait_for_processes=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
