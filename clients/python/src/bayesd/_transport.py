"""HTTP: retries, idempotency keys, versions and jobs."""

import contextlib
import json
import math
import os
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
import pandas as pd
import urllib3
from tqdm import tqdm

from ._errors import BayesdError
from ._options import Json

# Answers that a later try may not get. 502 and 504 are a proxy's, and `in_progress` shares 409 with `conflict`.
_PASSING = {429, 502, 503, 504}


@dataclass(frozen=True)
class Body:
    """A request's body. `open` gives the same bytes for each try, as an idempotency key demands."""

    headers: Mapping[str, str]
    open: Callable[[], bytes | Iterable[bytes]]


@dataclass(frozen=True)
class Reply:
    """A successful answer, and the version of the model that it is about, or 0."""

    data: bytes
    version: int

    def json(self) -> Json:
        answer: Json = json.loads(self.data)
        return answer


def json_body(fields: Mapping[str, object]) -> Body:
    """Encodes the fields that are not None."""
    given = {name: plain(value) for name, value in fields.items() if value is not None}
    text = json.dumps(given, default=str, allow_nan=False).encode()
    return Body({"Content-Type": "application/json"}, lambda: text)


def plain(value: object) -> object:
    """Turns the values of NumPy and pandas into Python's, and their gaps into None."""
    match value:
        case Mapping() | pd.Series():
            return {str(key): plain(item) for key, item in value.items()}
        case pd.DataFrame():
            return plain(value.to_numpy())
        case list() | tuple() | set() | np.ndarray() | pd.Index():
            return [plain(item) for item in value]
        case np.datetime64():
            return plain(pd.Timestamp(value))
        case np.floating():
            return plain(float(str(value)))  # a float32 by its own digits, as a frame's cell is read
        case np.generic():
            return value.item()
        case float() if math.isnan(value):
            return None
    return None if value is pd.NA or value is pd.NaT else value


def failure_of(problem: Json) -> BayesdError:
    place = {name: problem.get(name) for name in ("node", "column", "row", "line")}
    return BayesdError(problem["code"], problem["detail"], **place)


def _refusal(response: urllib3.BaseHTTPResponse) -> BayesdError:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return failure_of(response.json())
    return BayesdError("unreachable", f"something other than bayesd answered {response.status} {response.reason}")


def _query(params: Mapping[str, object]) -> str:
    given = {name.removesuffix("_"): plain(value) for name, value in params.items() if value is not None}
    spelled = {name: str(value).lower() if isinstance(value, bool) else value for name, value in given.items()}
    return urlencode(spelled, doseq=True)


class Transport:
    """A connection to one service, which may be many replicas behind one address."""

    def __init__(self, url: str, token: str | None, *, timeout: float | None, retries: int, progress: bool) -> None:
        self.url = url.rstrip("/")
        self.token = token
        self.timeout = urllib3.Timeout(connect=10, read=timeout)
        self.retries = retries
        self.progress = progress
        self.versions: dict[str, int] = {}  # the newest seen of each model
        self._pools: dict[int, urllib3.PoolManager] = {}  # by process, since a fork must not share sockets

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pools": {}}

    def close(self) -> None:
        self._pools.clear()

    def _pool(self) -> urllib3.PoolManager:
        process = os.getpid()
        if process not in self._pools:
            self._pools[process] = urllib3.PoolManager(maxsize=16, retries=False)
        return self._pools[process]

    def saw(self, model: str, version: int) -> None:
        self.versions[model] = max(version, self.versions.get(model, 0))

    def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, object] | None = None,
        body: Body | None = None,
        *,
        change: bool = False,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """All tries of a change share one key, so it happens at most once."""
        sent = {**(headers or {}), **(body.headers if body else {})}
        if self.token:
            sent["Authorization"] = f"Bearer {self.token}"
        if change:
            sent["Idempotency-Key"] = str(uuid.uuid4())
        url = f"{self.url}{path}?{_query(params or {})}".removesuffix("?")
        for attempt in range(self.retries + 1):
            pause = min(0.1 * 2**attempt, 5)
            try:
                content = body.open() if body else None
                response = self._pool().request(method, url, body=content, headers=sent, timeout=self.timeout)
            except urllib3.exceptions.HTTPError as error:
                failure = BayesdError("unreachable", f"{self.url} did not answer: {error}")
            else:
                if response.status < 300:
                    return Reply(response.data, int(response.headers.get("Bayesd-Version", 0)))
                failure = _refusal(response)
                if response.status not in _PASSING and failure.code != "in_progress":
                    break
                asked = response.headers.get("Retry-After", "")
                pause = max(pause, int(asked) if asked.isdigit() else 0)
            if attempt < self.retries:
                time.sleep(pause)
        raise failure

    def job(self, method: str, job_id: str, wait: int = 0) -> Json:
        path = f"/v1/jobs/{quote(job_id, safe='')}"
        return self.send(method, path, headers={"Prefer": f"wait={wait}"}).json()

    def finish(self, job: Json) -> Json:
        """Waits for a job and returns its result. Ctrl-C cancels it."""
        look = "{desc} {percentage:3.0f}% {bar} {elapsed}"
        try:
            with tqdm(
                total=1, desc=job["kind"], bar_format=look, delay=1, leave=False, disable=not self.progress
            ) as bar:
                while job["state"] in ("queued", "running"):
                    job = self.job("GET", job["id"], wait=1)
                    bar.update(job["progress"] - bar.n)
        except KeyboardInterrupt:
            with contextlib.suppress(BayesdError):
                self.job("DELETE", job["id"])
            raise
        if job["state"] == "cancelled":
            raise BayesdError("cancelled", f"the job {job['id']} was cancelled")
        if job["state"] == "failed":
            raise failure_of(job["error"])
        result: Json = job["result"]
        return result
