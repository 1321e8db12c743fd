"""The tests run the real server, which must be on PATH as `bayesd`."""

import pathlib

import pandas as pd
import pytest

import bayesd


@pytest.fixture(scope="session")
def repository():
    return pathlib.Path(__file__).parents[3]


@pytest.fixture(scope="session")
def client():
    with bayesd.start(progress=False) as started:
        yield started


@pytest.fixture
def customers(repository):
    return pd.read_csv(repository / "examples/customers.csv", index_col="id", parse_dates=["joined"])


@pytest.fixture
def lawn(client):
    """P(Rain=yes) = 0.2, P(Wet=yes) = 0.26, and so P(Rain=yes | Wet=yes) = 0.18 / 0.26."""
    nodes = [
        {"name": "Rain", "states": ["no", "yes"], "table": [[0.8, 0.2]]},
        {"name": "Wet", "states": ["no", "yes"], "parents": ["Rain"], "table": [[0.9, 0.1], [0.1, 0.9]]},
    ]
    return client.create("lawn", nodes, strength=10, replace=True)
