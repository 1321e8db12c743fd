"""What needs no peer but scikit-learn. The server must be on PATH as `bayesd`."""

from dataclasses import replace
from math import log
from pathlib import Path

import numpy as np
import pytest

from compare import accuracy, network, rows, table
from compare.measure import Options, Result, WrongAnswerError, agree, report, take_turns
from compare.network import MISSING, Network
from compare.server import MODEL, Server, is_whole

LAWN = Network(
    "lawn",
    {"Rain": ["no", "yes"], "Wet": ["=dry", "wet, very"]},
    {"Rain": [], "Wet": ["Rain"]},
    {"Rain": np.array([[0.8, 0.2]]), "Wet": np.array([[1.0, 0.0], [0.1, 0.9]])},
)


@pytest.fixture
def options(tmp_path: Path) -> Options:
    return Options(Path("bayesd"), tmp_path, rounds=2, rows=300)


@pytest.mark.parametrize("wrong", [[0.5, 0.5 + 1e-8], [0.5, np.nan], [0.5], [[0.5, 0.5]]])
def test_answers_that_differ_do_not_agree(wrong: list[float]) -> None:
    agree("it", [0.5, 0.5 + 1e-10], [0.5, 0.5])
    with pytest.raises(WrongAnswerError):
        agree("it", wrong, [0.5, 0.5])


def test_the_fastest_peer_goes_on_and_medians_count() -> None:
    ours, quick, slow = iter([9.0, 1, 2]), iter([4.0, 30, 5]), iter([6.0])
    assert take_turns(ours.__next__, {"slow": slow.__next__, "quick": quick.__next__}, 3) == ("quick", 5, 2)


def test_the_report_ends_with_the_geometric_mean_and_the_least() -> None:
    lines = "\n".join(report([Result("a", {"x": "1"}, 8000), Result("b", {"x": "2"}, 0.5)])).splitlines()
    assert lines[:4] == ["| case | ratio | x |", "|---|---|---|", "| a | 8,000 | 1 |", "| b | 0.5 | 2 |"]
    assert lines[-1] == "Geometric mean 63.2, least 0.5 (b)."


@pytest.mark.parametrize(
    "rest", [b"Content-Length: 2\r\n\r\nab", b"Transfer-Encoding: chunked\r\n\r\n1\r\n0\r\n0\r\n\r\n"]
)
def test_the_clock_stops_at_the_last_byte(rest: bytes) -> None:
    answer = bytearray(b"HTTP/1.1 200 OK\r\n" + rest)
    assert [filled for filled in range(len(answer) + 1) if is_whole(answer, filled)] == [len(answer)]


def test_samples_fit_their_tables_and_no_others(options: Options) -> None:
    counts = LAWN.count(LAWN.sample(20_000, options.random(), hide=0.5))
    assert counts["Wet"] / 20_000 == pytest.approx(np.array([[0.8, 0], [0.02, 0.18]]) / 4, abs=0.01)
    assert LAWN.could_give("Wet", counts["Wet"])
    assert not LAWN.could_give("Wet", counts["Wet"] + [[0, 1], [0, 0]])
    assert not LAWN.could_give("Rain", np.array([[7500.0, 2500]]))


def test_scores_have_their_closed_forms() -> None:
    same = np.array([0, 0, 1, 1], np.int32)
    assert network.bic({"A": same, "B": same}, {"A": [], "B": ["A"]}) == pytest.approx(4 * log(0.5) - 1.5 * log(4))
    certain, even = {"A": np.array([[1.0, 0.0]])}, {"A": np.array([[0.5, 0.5]])}
    assert accuracy.divergence(certain, even, {"A": np.ones(1)}) == pytest.approx(log(2))
    assert accuracy.log_loss(certain["A"], [1]) == pytest.approx(log(1000) + 0.005)


def test_rows_go_to_the_server_and_come_back(options: Options) -> None:
    columns = {"Rain": np.array([1, MISSING], np.int32), "Wet": np.array([1, 0], np.int32)}
    with Server(options) as server:
        server.create(LAWN.nodes())
        answer = server.post(
            f"{MODEL}/impute", rows.write(options.directory / "a.csv", LAWN.states, columns), "text/csv"
        )
        with pytest.raises(WrongAnswerError, match="unknown_node"):
            server.post(f"{MODEL}/query", {"targets": ["Snow"]})
    assert [column.tolist() for column in rows.read_states(answer.body, LAWN.states).values()] == [[1, 0], [1, 0]]


def test_the_blanket_gives_the_same_posterior(options: Options) -> None:
    net = network.load(str(Path(__file__).parents[2] / "examples/espresso.bif"), options)
    row, target = net.sample(1, options.random()), next(iter(net.states))
    answers = []
    with Server(options) as server:
        for part in net, net.around(target):
            server.create(part.nodes())
            query = network.Query({node: int(row[node][0]) for node in part.states if node != target}, target)
            answers.append(server.post(f"{MODEL}/query", part.request(query)).json()["marginals"][target])
    assert len(net.around(target).states) < len(net.states)
    assert answers[0] == pytest.approx(answers[1])


def test_a_file_names_its_target_and_ids(options: Options) -> None:
    path = options.directory / "pets.csv"
    path.write_text("id,kind,age,coat\n1,cat,3,NA\n2,dog,,7\n")
    assert table.load(str(path), options).target == "coat"
    features = table.load(f"{path}:kind:id", options).features()
    assert features["coat"].tolist() == ["NA", "7"]
    assert list(features.select_dtypes("number")) == ["age"]
    with pytest.raises(ValueError, match="no column colour"):
        table.load(f"{path}:colour", options)


def test_the_comparisons_of_accuracy_run(options: Options) -> None:
    with Server(options) as server:
        (closer,) = accuracy.tables(server, network.load("additive:20", options), options)
        (classified,) = accuracy.classify(server, table.load("mixed:4", options), options)
        (bounded,) = accuracy.density(server, table.load("binary:5", options), options)
        (sampled,) = accuracy.sampling(server, network.load("grid:3", options), replace(options, rounds=1))
    assert 1 < (closer.ratio or 0) < 3
    assert 0.5 < (classified.ratio or 0) < 2
    assert bounded.ratio == pytest.approx(1)  # so small a network is within the bound
    assert sampled.cells["largest error"] == "0.000"
