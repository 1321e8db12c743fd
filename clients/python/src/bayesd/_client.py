import os
import re
from collections.abc import Mapping, Sequence
from typing import Self, Unpack

import pandas as pd

from ._answers import Structure
from ._frames import file_body, kind_of, rows_body
from ._model import AT_ONCE, Model, created, format_of
from ._options import Importing, Json, Path, Rows, Searching, listed
from ._transport import Body, Transport, json_body


class Client:
    """A client of a running server. Threads may share it.

    `url` and `token` default to `BAYESD_URL` and `BAYESD_TOKEN`. `timeout` bounds the seconds for which an answer may
    stall. A request that finds the server busy or away is tried `retries` more times, after growing pauses. With
    `progress`, a job that lasts over a second shows a bar.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 6,
        progress: bool = True,
    ) -> None:
        self.url = url or os.environ.get("BAYESD_URL") or "http://localhost:8080"
        self.token = token or os.environ.get("BAYESD_TOKEN")
        if not re.match("https?://", self.url):
            raise ValueError(f"the URL must begin with http:// or https://, unlike {self.url!r}")
        if retries < 0:
            raise ValueError("retries must be 0 or more")
        self._transport = Transport(self.url, self.token, timeout=timeout, retries=retries, progress=progress)

    def __repr__(self) -> str:
        return f"<bayesd.{type(self).__name__} at {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the idle connections."""
        self._transport.close()

    def models(self) -> pd.DataFrame:
        """Lists the models, by name."""
        columns = ["name", "version", "nodes", "rows", "pending_rows"]
        return pd.DataFrame(self._transport.send("GET", "/v1/models").json()["models"], columns=columns).set_index(
            "name"
        )

    def model(self, name: str) -> Model:
        """Returns a model that exists."""
        model = Model(self._transport, name)
        model.definition()
        return model

    def create(
        self, name: str, nodes: Sequence[Mapping[str, object]], *, replace: bool = False, **fields: object
    ) -> Model:
        """Creates a model from its nodes and the other `fields` of a definition, such as `prior`."""
        return self._create({"replace": replace or None}, json_body({"name": name, "nodes": nodes, **fields}))

    def load(self, source: Path | bytes, name: str, **options: Unpack[Importing]) -> Model:
        """Creates a model from a backup or a network file: a path, whose suffix names the format, or its bytes."""
        if isinstance(source, bytes):
            return self._create({"name": name, **options}, Body({}, lambda: source))
        return self._create({"name": name, "format": format_of(kind_of(source)), **options}, file_body(source))

    def learn(self, rows: Rows, name: str, *, replace: bool = False, **options: Unpack[Searching]) -> Model:
        """Makes a model of a table as it is: with `target`, the one that predicts that column best.

        The model's `structure` says what became of each column, and how well the target is predicted.
        """
        result = self._search(rows, options, {"name": name, "replace": replace or None})
        return created(self._transport, result["model"], Structure.of(result))

    def find_structure(self, rows: Rows, **options: Unpack[Searching]) -> Structure:
        """Searches as `learn` does, but creates no model, so that the read token suffices."""
        return Structure.of(self._search(rows, options, {}))

    def jobs(self) -> pd.DataFrame:
        """Lists the latest jobs, newest first."""
        columns = ["id", "kind", "model", "state", "progress", "created_at"]
        jobs = pd.DataFrame(self._transport.send("GET", "/v1/jobs").json()["jobs"], columns=columns).set_index("id")
        return jobs.assign(created_at=pd.to_datetime(jobs["created_at"], format="ISO8601"))

    def job(self, job_id: str) -> Json:
        return self._transport.job("GET", job_id)

    def cancel(self, job_id: str) -> Json:
        return self._transport.job("DELETE", job_id)

    def limits(self) -> pd.DataFrame:
        """Lists the server's limits, each with its flag."""
        return pd.DataFrame.from_dict(self._transport.send("GET", "/v1/limits").json()["limits"], orient="index")

    def status(self) -> Json:
        """Says whether the server is ready, and its database there."""
        return self._transport.send("GET", "/readyz").json()

    def metrics(self) -> str:
        """Returns the metrics in the text format of Prometheus."""
        return self._transport.send("GET", "/metrics").data.decode()

    def _create(self, params: Mapping[str, object], body: Body) -> Model:
        return created(self._transport, self._transport.send("POST", "/v1/models", params, body, change=True).json())

    def _search(self, rows: Rows, options: Searching, place: Json) -> Json:
        bins, cuts = options.get("bin", {}), options.get("cuts", {})
        params = {**options, **place}
        params["bin"] = [f"{column}:{count}" for column, count in bins.items()]
        params["cuts"] = [f"{column}:{','.join(map(str, bounds))}" for column, bounds in cuts.items()]
        params["require"] = [f"{parent}->{child}" for parent, child in options.get("require", ())]
        params["forbid"] = [f"{parent}->{child}" for parent, child in options.get("forbid", ())]
        states = listed(options.get("states"))
        if isinstance(rows, pd.DataFrame):  # a column of categories has said that its values are states
            taken = {
                *states,
                *bins,
                *cuts,
                *listed(options.get("ignore")),
                options.get("weight"),
                options.get("sequence"),
            }
            categories = [str(name) for name, cells in rows.select_dtypes("category").items() if cells.notna().any()]
            states += [name for name in categories if name not in taken]
        params["states"] = states
        response = self._transport.send("POST", "/v1/structures", params, rows_body(rows), change=True, headers=AT_ONCE)
        return self._transport.finish(response.json())
