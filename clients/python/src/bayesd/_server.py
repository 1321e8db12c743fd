"""A private server, as a child process."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterable
from typing import IO, cast

from ._client import Client
from ._errors import BayesdError
from ._options import Path


class LocalServer(Client):
    """A client with a server of its own, which stops on `close` or with this process."""

    def __init__(self, process: "subprocess.Popen[str]", url: str, token: str, progress: bool) -> None:
        super().__init__(url, token, progress=progress)
        self.process = process
        # Models outlive their client, so the server lasts as long as the connection that they share.
        self._stop = weakref.finalize(self._transport, _stop, process, os.getpid())

    def close(self) -> None:
        """Stops the server."""
        super().close()
        self._transport.retries = 0
        self._stop()


def start(*flags: str, db: Path = "memory", binary: Path = "bayesd", progress: bool = True) -> LocalServer:
    """Runs the server from `PATH` on a free loopback port, behind a random token, and returns its client.

    It keeps nothing, unless `db` names a SQLite file or PostgreSQL. `flags` are the server's, such as "--demo".
    The `BAYESD_` variables, which describe some other server, do not reach it.
    """
    program = shutil.which(os.fspath(binary))
    if program is None:
        raise FileNotFoundError(f"{binary} is not on PATH; build it with `go build -o bayesd ./cmd/server`")
    token = secrets.token_urlsafe()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BAYESD_")}
    process = subprocess.Popen(
        [program, "--listen=127.0.0.1:0", "--log-format=json", "--stop-with-stdin", *flags],
        env=environment | {"BAYESD_TOKEN": token, "BAYESD_DB": os.fspath(db)},
        stdin=subprocess.PIPE,  # which closes however this process ends
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        # Ctrl-C is for the job, and must not reach the server.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    log = cast(IO[str], process.stderr)
    try:
        url = _await_url(log)
    except BaseException:
        log.close()
        _stop(process, os.getpid())
        raise
    threading.Thread(target=_relay, args=[log], daemon=True).start()
    return LocalServer(process, url, token, progress)


def _await_url(log: Iterable[str]) -> str:
    lines = []
    for line in log:
        if '"msg":"listening"' in line:
            return str(json.loads(line)["url"])
        lines.append(line)
    raise BayesdError("unreachable", f"the server did not start: {''.join(lines).strip()}")


def _relay(log: IO[str]) -> None:
    """Shows warnings, errors and crashes."""
    with log:
        for line in log:
            if '"level":"INFO"' not in line:
                sys.stderr.write(line)


def _stop(process: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        process.terminate()
        process.wait()
    cast(IO[str], process.stdin).close()
