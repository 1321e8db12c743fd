"""A new bayesd on SQLite, and a client that does as little as it can while the clock runs.

`http.client` takes about as long as the quickest queries do, so it only parses answers, after the clock has stopped.
"""

import http.client
import io
import json
import os
import re
import select
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, Self, cast

from .measure import Options, require
from .network import Tables

MODEL = "/v1/models/compared"


@dataclass(frozen=True)
class Answer:
    body: bytes
    seconds: float  # from before the first byte is sent until the last is received

    def json(self) -> Any:
        return json.loads(self.body)


class Server:
    def __init__(self, options: Options, *flags: str) -> None:
        directory = Path(tempfile.mkdtemp(dir=options.directory))
        command = [str(options.program), "--listen=127.0.0.1:0", f"--db={directory}/bayesd.db", "--stop-with-stdin"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("BAYESD_")}
        log = directory / "log"
        with log.open("w") as file:
            self._process = subprocess.Popen([*command, *flags], stdin=subprocess.PIPE, stderr=file, env=environment)
        while not (listening := re.search(r"http://127\.0\.0\.1:(\d+)\s", log.read_text())):
            require(self._process.poll() is None, f"the server did not start: {log.read_text()}")
            time.sleep(0.01)
        self._port = int(listening[1])
        self._socket = self._connect()
        self._buffer = bytearray(1 << 20)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()
        cast(IO[bytes], self._process.stdin).close()
        self._process.wait()

    def create(self, nodes: list[dict[str, Any]], **fields: object) -> None:
        """Makes MODEL anew."""
        self.post("/v1/models?name=compared&replace=true", {"nodes": nodes, **fields})

    def tables(self) -> Answer:
        return self._exchange("GET", f"{MODEL}/tables", b"")

    def post(self, path: str, body: Path | dict[str, Any], accept: str = "application/json") -> Answer:
        """Sends a CSV file, or JSON. A job is waited for."""
        return self._exchange("POST", path, body if isinstance(body, Path) else json.dumps(body).encode(), accept)

    def fit(self, samples: str, csv: Path, start: Tables, steps: int) -> float:
        """The seconds to upload rows, and to take so many plain steps of EM."""
        plain = {"max_iterations": steps, "tolerance": 0, "accelerate": False, "restarts": 1}
        upload = self.post(samples, csv)
        job = self.post(f"{MODEL}/fit", plain | {"start": {node: table.tolist() for node, table in start.items()}})
        require(job.json()["result"]["iterations"] == steps, f"the fit did not take {steps} steps")
        return upload.seconds + job.seconds

    def make_room(self, size: int) -> None:
        """For a large answer, before the clock starts."""
        self._buffer.extend(bytes(max(0, size - len(self._buffer))))

    def _connect(self) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self._port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _exchange(self, method: str, path: str, body: Path | bytes, accept: str = "application/json") -> Answer:
        media, size = ("text/csv", body.stat().st_size) if isinstance(body, Path) else ("application/json", len(body))
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nPrefer: wait=3600\r\nAccept: {accept}\r\n"
            f"Content-Type: {media}\r\nContent-Length: {size}\r\n\r\n"
        ).encode()
        if select.select([self._socket], [], [], 0)[0]:  # the server hung up during a peer's long turn
            self._socket.close()
            self._socket = self._connect()
        began = time.perf_counter()
        if isinstance(body, Path):
            self._socket.sendall(head)
            with body.open("rb") as file:
                self._socket.sendfile(file)
        else:
            self._socket.sendall(head + body)
        length, ended = self._receive()
        received = io.BytesIO(memoryview(self._buffer)[:length])
        response = http.client.HTTPResponse(cast(socket.socket, SimpleNamespace(makefile=lambda _: received)))
        response.begin()
        text = response.read()
        require(response.status in (200, 201), f"{path}: {response.status} {text[:500].decode(errors='replace')}")
        return Answer(text, ended - began)

    def _receive(self) -> tuple[int, float]:
        """Reads an answer into the buffer, and returns its length and when it ended."""
        filled = 0
        while True:
            if filled == len(self._buffer):
                self.make_room(2 * filled)
            count = self._socket.recv_into(memoryview(self._buffer)[filled:])
            now = time.perf_counter()
            require(count, "the server closed the connection")
            filled += count
            if is_whole(self._buffer, filled):
                return filled, now


def is_whole(buffer: bytearray, filled: int) -> bool:
    """Whether the bytes so far are a whole answer: as long as it says, or ending in the last chunk."""
    blank = buffer.find(b"\r\n\r\n", 0, filled)
    if blank < 0:
        return False
    if length := re.search(rb"\r\nContent-Length: (\d+)", buffer[:blank]):
        return filled >= blank + 4 + int(length[1])
    return buffer.endswith(b"\r\n0\r\n\r\n", 0, filled)
