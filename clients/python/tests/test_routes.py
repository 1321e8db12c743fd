import math
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

import bayesd


def test_a_raw_table_becomes_a_model(client, customers):
    customers["grade"] = pd.Categorical([at % 12 for at in range(len(customers))])
    model = client.learn(customers, "churn", target="left", cuts={"months": [6, 12]}, replace=True)
    uses = model.structure.columns["use"]
    assert uses[["joined", "bill", "plan", "grade"]].tolist() == ["skipped", "binned", "states", "states"]
    losses = model.structure.evaluation.losses["log_loss"]
    assert losses["model"] < 0.8 * losses["baseline"]
    predicted = model.predict(customers, "left")["left"]
    confusion = model.evaluate(customers, "left").confusion
    assert confusion.to_numpy().tolist() == pd.crosstab(customers["left"], predicted).to_numpy().tolist()
    assert client.models().loc["churn", "rows"] == len(customers)
    assert client.job(client.jobs().index[0])["state"] == "done"


def test_a_row_may_equal_the_names_of_the_columns(client):
    assert client.find_structure(pd.DataFrame([[0, 1, 2], [1, 0, 0]] * 10)).raw["rows"] == 20


def test_a_search_obeys_its_constraints(client, lawn):
    found = client.find_structure(lawn.simulate(500, seed=1), forbid=[("Rain", "Wet")], edge_probabilities=True)
    assert found.edge_probabilities.loc["Wet", "Rain"] > 0.99
    assert found.edge_probabilities.loc["Rain", "Wet"] == 0


def test_tables_are_labelled(client):
    nodes = [{"name": name, "states": [f"{name}1", f"{name}2"]} for name in "abc"]
    nodes[2]["parents"] = ["b", "a"]
    model = client.create("abc", nodes, replace=True)
    rows = pd.DataFrame({"a": ["a2"], "b": ["b1"], "c": ["c2"], "n": [3]})
    model.learn(rows, weight="n")
    table = model.tables("c", interval=0.9)["c"]
    assert table.probabilities.index.names == ["b", "a"]
    assert table.probabilities.loc[("b1", "a2"), "c2"] == pytest.approx(0.8)
    assert table.lower.loc[("b1", "a2"), "c2"] == pytest.approx(0.05**0.25)
    assert model.tables("c", estimate="mle")["c"].probabilities["c1"].isna().tolist() == [True, False, True, True]
    assert model.log_marginal_likelihood() == pytest.approx(3 * math.log(1 / 4))
    assert model.draws(400, "c", seed=1)["c"].xs(("b1", "a2"), level=["b", "a"])["c2"].mean() == pytest.approx(
        0.8, 0.05
    )
    assert model.sensitivity("c", "c2", top=1).parameters["given"][0] == {"b": "b1", "a": "a2"}

    client.model("abc").patch(nodes=[{"name": "c", "parents": ["a", "b"]}])
    assert model.tables()["c"].counts.loc[("a2", "b1"), "c2"] == 3
    model.retract(rows.assign(n=1), weight="n")
    assert model.definition()["rows"] == 2
    model.forget()
    assert model.definition()["rows"] == 0


def test_questions(lawn):
    wet = {"Wet": "yes"}
    answer = lawn.query("Rain", evidence=pd.Series(wet), log_evidence=True, interval=0.9)
    assert answer["Rain"]["yes"] == pytest.approx(0.18 / 0.26)
    assert answer.log_evidence == pytest.approx(math.log(0.26))
    assert answer.marginals.eval("lower < probability < upper").all()
    assert lawn.query(["Wet", "Rain"], joint=True).joint["yes", "no"] == pytest.approx(0.08)
    assert lawn.query("Rain", do=wet)["Rain"]["yes"] == pytest.approx(0.2)
    best = lawn.mpe(evidence=wet)
    assert (best["Rain"], best.attrs["log_probability"]) == ("yes", pytest.approx(math.log(0.18)))
    assert lawn.explain("Rain", evidence=wet).without.loc["Wet", "yes"] == pytest.approx(0.2)
    assert lawn.edges()[["from", "to"]].to_numpy().tolist() == [["Rain", "Wet"]]
    assert lawn.blanket("Wet") == ["Rain"]
    assert not lawn.separated("Rain", "Wet")


def test_deciding(lawn):
    umbrella = {"name": "Umbrella", "kind": "decision", "states": ["leave", "take"], "parents": ["Wet"]}
    comfort = {"name": "Comfort", "kind": "utility", "parents": ["Umbrella", "Rain"], "utilities": [10, 0, 7, 7]}
    lawn.patch(add=[umbrella, comfort])
    answer = lawn.decide(interval=0.9)
    assert answer.policies["Umbrella"].to_dict() == {"no": "leave", "yes": "take"}
    assert answer.options["expected_utility"].to_dict() == pytest.approx({"leave": 8, "take": 7})
    assert answer.expected_utility == pytest.approx(7.2 + 0.26 * 7)
    assert "Comfort" in lawn._repr_svg_()


def test_sequences(client):
    rain = {"name": "Rain", "states": ["no", "yes"], "previous": ["Rain"]}
    model = client.create("weather", [rain], replace=True)
    rows = pd.DataFrame({"town": ["b", "a", "b", "b"], "Rain": ["no", "yes", "no", "no"]})
    model.learn(rows, sequence="town")
    tables = model.tables()
    assert tables["Rain"].counts.index.name == "Rain[t-1]"
    assert tables["Rain@0"].counts.to_numpy().tolist() == [[1, 1]]
    forecast = model.forecast(rows, steps=2, sequence="town")["P(Rain=yes)"]
    assert forecast["b"].to_dict() == pytest.approx({1: 0.25, 2: 0.75 * 0.25 + 0.25 * 0.5})
    assert model.forecast(rows[["Rain"]]).loc[1, "P(Rain=yes)"] == pytest.approx(0.25)
    assert model.simulate(2, sequences=2)["sequence"].tolist() == [1, 1, 2, 2]
    assert model.unroll("days", 2, replace=True).query("Rain@1")["Rain@1"]["yes"] == pytest.approx(0.375)


def test_gaps_are_fitted_before_learn_returns(lawn):
    receipt = lawn.learn(pd.DataFrame({"Rain": [None] * 50, "Wet": "yes"}))
    assert (receipt["incomplete_rows"], receipt["pending_rows"]) == (50, 0)
    assert lawn.query("Wet")["Wet"]["yes"] > 0.7
    assert lawn.fit(max_iterations=3, tolerance=0, accelerate=False)["iterations"] == 3


def test_models_are_saved_loaded_copied_and_deleted(client, lawn, tmp_path):
    for name in ("lawn.json", "lawn.xdsl"):
        lawn.save(tmp_path / name)
        assert client.load(tmp_path / name, "loaded", replace=True).query()["Wet"]["yes"] == pytest.approx(0.26)
    with pytest.raises(bayesd.BayesdError):
        lawn.save(tmp_path / "lawn.txt")
    assert len(list(tmp_path.iterdir())) == 2
    with pytest.raises(bayesd.BayesdError, match="precondition_failed"):
        lawn.patch(title="Lawn", if_version=lawn.definition()["version"] + 1)
    lawn.copy("other").delete()
    with pytest.raises(bayesd.BayesdError, match="not_found"):
        client.model("other")
    assert client.limits().loc["max_nodes", "flag"] == "--max-nodes"
    assert client.status()["status"] == "ready"
    assert "bayesd_models" in client.metrics()


def test_names_stay_text_in_drawings(client):
    name, state = '<script>"&', "</text><b>\x01"
    nodes = [{"name": name, "states": [state, "b"]}, {"name": "B", "states": list("abcdefghij"), "parents": [name]}]
    model = client.create("drawn", nodes, replace=True)
    for drawn in (model, model.query("B", evidence={name: state}, interval=0.9)):
        root = ElementTree.fromstring(drawn._repr_svg_())
        tags = {element.tag.partition("}")[2] for element in root.iter()}
        assert tags == {"svg", "marker", "path", "rect", "g", "text", "title"}
        assert {name, "10.0%", "and 2 more"} <= set(root.itertext())
    assert "<script>" not in model.tables()["B"]._repr_html_()


@pytest.mark.parametrize("page", ["python.md", "coming-from.md"])
def test_the_code_in_the_manual_runs(repository, tmp_path, page):
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", (repository / "docs" / page).read_text())
    assert blocks
    (tmp_path / "examples").symlink_to(repository / "examples")
    environment = os.environ | {"PYTHONPATH": str(repository / "clients/python/src")}
    subprocess.run([sys.executable, "-W", "error", "-c", "\n".join(blocks)], cwd=tmp_path, env=environment, check=True)
