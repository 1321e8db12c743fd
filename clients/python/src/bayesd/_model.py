import contextlib
import os
import pathlib
import uuid
import warnings
from collections.abc import Mapping
from typing import Literal, Unpack, cast
from urllib.parse import quote

import pandas as pd

from ._answers import Decision, Evaluation, Explanation, Network, Query, Sensitivity, Structure, Table
from ._drawing import draw
from ._errors import BayesdError
from ._frames import read_csv, rows_body
from ._options import Asking, Fitting, Given, Json, Learning, Names, Path, Reading, Rows, listed
from ._transport import Body, Reply, Transport, json_body, plain

AT_ONCE = {"Prefer": "respond-async"}  # the job's id must be known before Ctrl-C can cancel it
_CSV = {"Accept": "text/csv"}
_STAMP = ("version", "pending_rows", "fit")


def format_of(suffix: str) -> str:
    return "xmlbif" if suffix == ".xml" else suffix.removeprefix(".")


class Model:
    """A model on the server, by name. Every answer is at least as new as what its client has seen of it.

    `structure` is the result of the search, for a model that `Client.learn` returned.
    """

    def __init__(self, transport: Transport, name: str, structure: Structure | None = None) -> None:
        self.name = name
        self.structure = structure
        self._transport = transport
        self._known: Network | None = None

    def __repr__(self) -> str:
        return f"<bayesd.Model {self.name!r} at {self._transport.url}>"

    def _repr_svg_(self) -> str | None:
        with contextlib.suppress(BayesdError):  # a model that is dynamic, has decisions or is too dense gets no bars
            return self.query()._repr_svg_()
        return draw(Network(self.definition()).nodes, {}, {}, {})

    def definition(self) -> Json:
        """Returns the definition, with `version`, `rows` and `pending_rows`."""
        return self._send("GET", "").json()

    def patch(self, *, if_version: int | None = None, **changes: object) -> Json:
        """Changes the graph, names, priors or tables, only on `if_version` if that is given. Returns the definition."""
        headers = {} if if_version is None else {"If-Match": f'"{if_version}"'}
        return self._send("PATCH", "", body=json_body(changes), change=True, headers=headers).json()

    def delete(self) -> None:
        self._send("DELETE", "", change=True)
        self._transport.versions.pop(self.name, None)

    def copy(self, name: str, *, replace: bool = False) -> "Model":
        """Makes an independent copy, with the data."""
        return self._derive("/copy", {"name": name}, replace)

    def unroll(self, name: str, steps: int, *, replace: bool = False) -> "Model":
        """Makes an ordinary model of some steps of a dynamic one."""
        return self._derive("/unroll", {"name": name, "steps": steps}, replace)

    def export(self, format: str = "json") -> bytes:
        """Returns a complete backup, or another program's network file."""
        return self._send("GET", "/export", {"format": format}).data

    def save(self, path: Path, format: str | None = None) -> None:
        """Writes a file, whole or not at all, in the format that its suffix names."""
        file = pathlib.Path(os.path.realpath(path))
        content = self.export(format or format_of(pathlib.Path(path).suffix.lower()))
        partial = file.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            partial.write_bytes(content)
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    def edges(self, *, information: bool = False) -> pd.DataFrame:
        """Lists the arrows: `from`, `to`, and whether the independences make that direction `compelled`."""
        edges = self._send("GET", "/graph", {"information": information or None}).json()["edges"]
        return pd.DataFrame(edges, columns=None if edges else ["from", "to", "compelled"])

    def blanket(self, node: str) -> list[str]:
        """Returns a node's parents, children and children's other parents."""
        (blanket,) = self._send("GET", "/graph", {"blanket": node}).json()["blankets"].values()
        return list(blanket)

    def separated(self, first: Names, second: Names, given: Names = ()) -> bool:
        """Says whether `given` d-separates two sets of nodes."""
        return bool(self._send("GET", "/graph", {"from": first, "to": second, "given": given}).json()["separated"])

    def learn(self, rows: Rows, *, wait: bool = True, **options: Unpack[Learning]) -> Json:
        """Adds rows to what the model has learned, waits for the fit that gaps start, and returns the receipt.

        Ctrl-C during that wait cancels the fit. The rows stay, as they do if it fails, which is only a warning.
        """
        receipt = self._send("POST", "/samples", options, rows_body(rows), change=True, headers=AT_ONCE).json()
        if not wait or "job" not in receipt:
            return receipt
        try:
            self._finish_fit(receipt["job"])
        except BayesdError as error:
            warnings.warn(f"the rows are stored, but not fitted: {error}", stacklevel=2)
            return receipt
        del receipt["job"]
        return receipt | {key: value for key, value in self.definition().items() if key in _STAMP}

    def retract(self, rows: Rows, *, continues: bool = False, **options: Unpack[Reading]) -> Json:
        """Subtracts rows that were learned, and returns the receipt."""
        params = {**options, "continues": continues or None}
        return self._send("POST", "/retractions", params, rows_body(rows), change=True).json()

    def forget(self) -> None:
        """Forgets all data, and keeps the definition."""
        self._send("DELETE", "/samples", change=True)

    def fit(self, **options: Unpack[Fitting]) -> Json:
        """Runs EM, and returns `iterations`, `converged` and `log_likelihood`."""
        return self._finish_fit(
            self._send("POST", "/fit", body=json_body(options), change=True, headers=AT_ONCE).json()
        )

    def tables(
        self, nodes: Names = (), *, estimate: Literal["mean", "mle", "map"] = "mean", interval: float | None = None
    ) -> dict[str, Table]:
        """Returns the tables of some nodes, or of all."""
        params = {"node": nodes, "estimate": estimate, "interval": interval}
        response, network = self._labelled("GET", "/tables", params)
        return {name: Table.of(name, report, network) for name, report in response.json()["tables"].items()}

    def log_marginal_likelihood(self) -> float | None:
        """Returns None where it has no closed form or no meaning."""
        return cast(float | None, self._send("GET", "/tables").json()["log_marginal_likelihood"])

    def draws(self, count: int = 1, nodes: Names = (), *, seed: int | None = None) -> dict[str, pd.DataFrame]:
        """Draws tables from the posterior. Each node's are stacked, under a first level `draw`."""
        body = json_body({"count": count, "nodes": listed(nodes), "seed": seed})
        response, network = self._labelled("POST", "/draws", body=body)
        draws = response.json()["draws"]
        return {
            name: pd.concat([network.table(name, drawn[name]) for drawn in draws], keys=range(count), names=["draw"])
            for name in draws[0]
        }

    def query(self, targets: Names = (), **options: Unpack[Asking]) -> Query:
        """Returns the probabilities of some nodes, or of all."""
        response, network = self._labelled("POST", "/query", body=json_body({"targets": listed(targets), **options}))
        findings = cast(Json, plain(options.get("evidence")) or {}) | cast(Json, plain(options.get("do")) or {})
        given = {node: state for node, state in findings.items() if state is not None}
        return Query.of(response.json(), network, given)

    def mpe(self, targets: Names = (), **given: Unpack[Given]) -> "pd.Series[str]":
        """Returns the most probable states of some nodes together, with their `log_probability` in `attrs`."""
        answer = self._send("POST", "/mpe", body=json_body({"targets": listed(targets), **given})).json()
        states = pd.Series(answer.pop("states"), name="state", dtype=str)
        states.attrs.update(answer)
        return states

    def explain(self, target: str, **given: Unpack[Given]) -> Explanation:
        """Says why an answer is what it is, and what to observe next."""
        return Explanation.of(self._send("POST", "/explain", body=json_body({"target": target, **given})).json())

    def sensitivity(self, target: str, state: str, *, top: int | None = None, **given: Unpack[Given]) -> Sensitivity:
        """Finds the cells and tables that move an answer most."""
        body = json_body({"target": target, "state": state, "top": top, **given})
        response, network = self._labelled("POST", "/sensitivity", body=body)
        return Sensitivity.of(response.json(), network)

    def decide(
        self, *, value_of: Names = (), interval: float | None = None, seed: int | None = None, **given: Unpack[Given]
    ) -> Decision:
        """Finds the best policies for the open decisions."""
        body = json_body({"value_of": listed(value_of) or None, "interval": interval, "seed": seed, **given})
        response, network = self._labelled("POST", "/decide", body=body)
        return Decision.of(response.json(), network)

    def predict(
        self,
        rows: Rows,
        target: Names = (),
        *,
        interval: float | None = None,
        smooth: bool = False,
        **options: Unpack[Reading],
    ) -> pd.DataFrame:
        """Gives each row the most probable state `A`, `P(A=a)` for each state, and an `error` if it has no answer."""
        params = {"target": target, "interval": interval, "smooth": smooth or None, **options}
        return self._per_row("/predict", rows, params)

    def impute(self, rows: Rows, **options: Unpack[Reading]) -> pd.DataFrame:
        """Gives each row a state of every node: its own, and the most probable ones for its gaps."""
        return self._per_row("/impute", rows, options)

    def score_rows(self, rows: Rows, **options: Unpack[Reading]) -> pd.DataFrame:
        """Gives each row its `log_likelihood`."""
        return self._per_row("/score", rows, options)

    def score(self, rows: Rows, **options: Unpack[Reading]) -> Json:
        """Returns the weighted sum `log_likelihood`, with the numbers of `rows` and `impossible_rows`."""
        return self._send("POST", "/score", options, rows_body(rows)).json()

    def evaluate(self, rows: Rows, target: str, **options: Unpack[Reading]) -> Evaluation:
        """Predicts the target in each row, and compares that with the row's own cell."""
        return Evaluation.of(self._send("POST", "/evaluate", {"target": target, **options}, rows_body(rows)).json())

    def forecast(self, rows: Rows, target: Names = (), *, steps: int = 1, **options: Unpack[Reading]) -> pd.DataFrame:
        """Predicts the steps after each sequence's last. The index is `step`, after the sequence if that is named."""
        params = {"target": target, "steps": steps, **options}
        response, network = self._labelled("POST", "/forecast", params, rows_body(rows), _CSV)
        frame = read_csv(response.data, {"sequence": (), **network.states}, ["step"])
        sequence = options.get("sequence")
        if sequence is None:
            return frame.drop(columns="sequence", errors="ignore").set_index("step")
        return frame.set_index(["sequence", "step"]).rename_axis([sequence, "step"])

    def simulate(
        self,
        rows: int,
        *,
        seed: int | None = None,
        hide: float | None = None,
        sequences: int | None = None,
        **given: Unpack[Given],
    ) -> pd.DataFrame:
        """Draws rows from the predictive tables, leaving each cell blank with the probability `hide`."""
        body = json_body({"rows": rows, "seed": seed, "hide": hide, "sequences": sequences, **given})
        response, network = self._labelled("POST", "/simulate", body=body, headers=_CSV)
        return read_csv(response.data, network.states, ["sequence"])

    def _per_row(self, route: str, rows: Rows, params: Mapping[str, object]) -> pd.DataFrame:
        response, network = self._labelled("POST", route, params, rows_body(rows), _CSV)
        frame = read_csv(response.data, network.states)
        if isinstance(rows, pd.DataFrame):
            frame.index = rows.index
        return frame

    def _finish_fit(self, job: Json) -> Json:
        result = self._transport.finish(job)
        self._transport.saw(self.name, result.get("version", 0))
        return result

    def _derive(self, route: str, fields: Json, replace: bool) -> "Model":
        params = {"replace": replace or None}
        path, headers = self._address(route)
        response = self._transport.send("POST", path, params, json_body(fields), change=True, headers=headers)
        return created(self._transport, response.json())

    def _labelled(
        self,
        method: str,
        route: str,
        params: Mapping[str, object] | None = None,
        body: Body | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> tuple[Reply, Network]:
        """Returns an answer and a definition that labels it: of its version, or unchanged from before it to after."""
        before = self._known or Network(self.definition())
        while True:
            response = self._send(method, route, params, body, headers=headers)
            after = before if before.version == response.version else Network(self.definition())
            self._known = after
            if after.version == response.version or after.shape == before.shape:
                return response, after
            before = after

    def _send(
        self,
        method: str,
        route: str,
        params: Mapping[str, object] | None = None,
        body: Body | None = None,
        *,
        change: bool = False,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        path, least = self._address(route)
        response = self._transport.send(method, path, params, body, change=change, headers={**least, **(headers or {})})
        self._transport.saw(self.name, response.version)
        return response

    def _address(self, route: str) -> tuple[str, dict[str, str]]:
        """Returns a route's path, and the header that makes any replica answer from a version new enough."""
        version = self._transport.versions.get(self.name, 0)
        return f"/v1/models/{quote(self.name, safe='')}{route}", {"Bayesd-Min-Version": str(version)}


def created(transport: Transport, model: Json, structure: Structure | None = None) -> Model:
    """Returns the model that an answer has just created."""
    transport.versions[model["name"]] = model["version"]
    return Model(transport, model["name"], structure)
