import collections
import datetime
import decimal
import gzip
import io
import pickle

import numpy as np
import pandas as pd
import pytest

import bayesd
from bayesd._frames import rows_body

DAYS = ["2024-01-31", "2024-02-01", "2024-02-01", None]


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        (pd.Series(["a", "b", "b", None]), ["a", "b"]),
        (pd.Series(["a", "b", "b", np.nan], dtype=object), ["a", "b"]),
        (pd.Series(["NA", "b", "b", pd.NA], dtype="string"), ["NA", "b"]),
        (pd.Series(pd.Categorical(["a", "b", "b", None], ["unused", "b", "a"])), ["a", "b"]),
        (pd.Series(pd.Categorical(["0", "125", "125", None], map(str, range(126)))), ["0", "125"]),
        (pd.Series([1, 2, 2, None], dtype="Int8"), ["1", "2"]),
        (pd.Series([1, 2, 2, None], dtype="Int64").astype("category"), ["1", "2"]),
        (pd.Series([1, 2, 2, np.nan]), ["1", "2"]),
        (pd.Series([0.1, 0.2, 0.2, np.nan], dtype="float32"), ["0.1", "0.2"]),
        (pd.Series([1, 2, 2, np.nan], dtype="Sparse[float]"), ["1", "2"]),
        (pd.Series([False, True, True, None], dtype="boolean"), ["false", "true"]),
        (pd.Series([1, "b", "b", None]), ["1", "b"]),
        (pd.Series(["b", 1, "1", None], dtype="category"), ["b", "1"]),
        (pd.Series([2**70, 1, 1, None], dtype=object), [str(2**70), "1"]),
        (pd.Series([decimal.Decimal("1.50"), decimal.Decimal(2), decimal.Decimal(2), None]), ["1.5", "2"]),
        (pd.Series(pd.to_datetime(DAYS)), DAYS[:2]),
        (pd.Series([day and datetime.date.fromisoformat(day) for day in DAYS]), DAYS[:2]),
        (pd.Series(pd.to_datetime(DAYS).to_period("M")), ["2024-01", "2024-02"]),
        (pd.Series(pd.to_timedelta([1, 2, 2, None], unit="D")), ["1 days 00:00:00", "2 days 00:00:00"]),
        (pd.cut(pd.Series([1, 7, 8, None]), [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
    ],
    ids=lambda value: str(getattr(value, "dtype", "")),
)
def test_each_type_of_column_reads_as_its_states_in_rows_and_in_evidence(client, cells, states):
    model = client.create("types", [{"name": "A", "states": states}], replace=True)
    receipt = model.learn(cells.to_frame("A"), fit="later")
    assert (receipt["rows"], receipt["incomplete_rows"]) == (4, 1)
    assert model.tables()["A"].counts.to_numpy().tolist() == [[1, 2]]
    assert model.query(evidence={"A": cells.iloc[0]})["A"].tolist() == [1, 0]
    assert model.query(evidence={"A": cells.iloc[3]})["A"].tolist() == pytest.approx([0.4, 0.6])


def test_answers_keep_the_index_and_the_order_of_the_rows(lawn):
    index = pd.MultiIndex.from_tuples([("b", 2), ("a", 1), ("a", 1)], names=["site", "day"])
    rows = pd.DataFrame({"Wet": ["yes", None, "no"]}, index)
    answers = lawn.predict(rows, "Rain")
    assert answers.index.equals(index)
    assert answers["P(Rain=yes)"].tolist() == pytest.approx([0.18 / 0.26, 0.2, 0.02 / 0.74], rel=1e-14)
    assert answers["Rain"].tolist() == ["yes", "no", "no"]
    assert answers["error"].isna().all()
    assert lawn.impute(rows)["Rain"].tolist() == ["yes", "no", "no"]
    assert lawn.score_rows(rows)["log_likelihood"].tolist() == pytest.approx(np.log([0.26, 1, 0.74]))
    assert lawn.score(rows)["log_likelihood"] == pytest.approx(np.log(0.26 * 0.74))
    assert lawn.predict(rows.iloc[:0], "Rain").shape == (0, 4)


def test_labels_come_back_as_they_were_declared(client):
    states = ["=1+1", "NA", "007", 'a,\n"b"', "true", "é"]
    nodes = [{"name": "@A", "states": states}, {"name": "error", "states": ["1", "2"]}]
    model = client.create("labels", nodes, replace=True)
    rows = model.simulate(300, seed=1, hide=0.5)
    assert rows["@A"].cat.categories.tolist() == states
    assert set(rows["@A"].dropna()) == set(states)
    assert 110 < rows["@A"].isna().sum() < 190
    complete = rows.dropna()
    pd.testing.assert_frame_equal(model.impute(complete).drop(columns="row.error"), complete)


def test_a_frame_of_many_row_groups_arrives_whole(lawn):
    rows = lawn.simulate(300_001, seed=1)
    lawn.learn(rows)
    assert lawn.tables()["Wet"].counts.to_numpy().tolist() == pd.crosstab(rows["Rain"], rows["Wet"]).to_numpy().tolist()
    assert (lawn.predict(rows, "Rain")["Rain"] == rows["Wet"]).all()


@pytest.mark.parametrize("dtype", ["string", object])
@pytest.mark.parametrize("top", [["a"], [None], ["b", None, ""], [str(number) for number in range(300)]])
def test_long_text_keeps_the_labels_and_gaps_that_come_late(client, dtype, top):
    states = ["a", "b", "NA", *map(str, range(300))]
    model = client.create("long", [{"name": "A", "states": states}], replace=True)
    cells = top * (40_000 // len(top)) + ["NA", None, "b", "", "a"] * 8_000
    rows = pd.concat([pd.Series(part, dtype=dtype) for part in (cells[:999], cells[999:])]).to_frame("A")
    receipt = model.learn(rows, fit="later")
    assert (receipt["rows"], receipt["incomplete_rows"]) == (len(cells), cells.count(None) + cells.count(""))
    counts = collections.Counter(cells)
    assert model.tables()["A"].counts.to_numpy().tolist() == [[counts[state] for state in states]]


def test_a_long_frame_of_labels_is_parquet_that_others_read():
    random = np.random.default_rng(1)
    sizes = [1, 2, 3, 4, 15, 16, 255, 256, 70_000] * 2
    codes = {f"é{i}": (random.integers(-1, size, 120_003), size) for i, size in enumerate(sizes)}
    rows = pd.DataFrame({n: pd.Categorical.from_codes(c, [f"ü{s}" for s in range(k)]) for n, (c, k) in codes.items()})
    rows["text"] = rows["é2"].astype("string")
    read = pd.read_parquet(io.BytesIO(b"".join(rows_body(rows).open())))
    pd.testing.assert_frame_equal(read.astype("string"), rows.astype("string").fillna(""))


def test_long_labels_beside_numbers_arrive_whole(lawn):
    rows = lawn.simulate(20_000, seed=1).astype({"Wet": "string"}).assign(weight=0.5)
    lawn.learn(rows, weight="weight")
    counts = pd.crosstab(rows["Rain"], rows["Wet"]) / 2
    assert lawn.tables()["Wet"].counts.to_numpy().tolist() == counts.to_numpy().tolist()


def test_columns_of_nothing_but_gaps(lawn):
    for gaps in (pd.Series([None, None]), pd.Series([np.nan] * 2), pd.Series([None, None], dtype="category")):
        assert lawn.predict(gaps.to_frame("Wet"), "Rain")["P(Rain=yes)"].tolist() == pytest.approx([0.2, 0.2])


def test_a_row_without_an_answer_says_why(client):
    model = client.create("sure", [{"name": "A", "states": ["a", "b"], "table": [[1, 0]]}], replace=True)
    answers = model.predict(pd.DataFrame({"A": ["a", "b", "c"]}), unknown="missing")
    assert answers["P(A=a)"].tolist() == pytest.approx([1, np.nan, 1], nan_ok=True)
    assert answers["error"].dropna().to_dict() == {1: "impossible_evidence"}
    assert answers["unknown"].dropna().to_dict() == {2: "A"}


def test_a_refusal_has_its_code_and_place(lawn):
    with pytest.raises(bayesd.BayesdError, match="perhaps") as raised:
        lawn.learn(pd.DataFrame({"Rain": ["no", "perhaps"], "Wet": ["no", "no"]}))
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.node, error.column, error.row) == ("unknown_state", "Rain", "Rain", 2)
    assert lawn.definition()["rows"] == 0


def test_files_go_as_they_are(lawn, tmp_path):
    path = tmp_path / "rows.CSV.gz"
    path.write_bytes(gzip.compress(b"Rain;Wet\nno;yes\n"))
    assert lawn.learn(path)["rows"] == 1
    with pytest.raises(FileNotFoundError):
        lawn.learn(tmp_path / "absent.csv")
