"""Times requests through the package and by curl: `python benchmark.py alarm.bif TARGET`, with `bayesd` on PATH."""

import functools
import pathlib
import statistics
import subprocess
import sys
import tempfile
import timeit

import pyarrow
import pyarrow.csv

import bayesd


def report(task, way, action):
    print(f"{task:8}{way:22}{1000 * statistics.median(timeit.repeat(action, number=1, repeat=3)):6.0f} ms", flush=True)


def curl(client, route, path):
    headers = [f"Authorization: Bearer {client.token}", "Content-Type: text/csv", "Accept: text/csv, */*;q=0.1"]
    command = ["curl", "-fsS", "--noproxy", "*", "-X", "POST", "-T", path, f"{client.url}/v1/models/timed/{route}"]
    subprocess.run(command + [f"-H{header}" for header in headers], stdout=subprocess.DEVNULL, check=True)


def main(network, target):
    with bayesd.start() as client, tempfile.TemporaryDirectory() as directory:
        model = client.load(network, "timed", strength=10)
        path = pathlib.Path(directory, "rows.csv")
        for task, rows, route, method in [
            ("learn", model.simulate(1_000_000, seed=1), "samples", model.learn),
            (
                "predict",
                model.simulate(100_000, seed=2, hide=0.3),
                f"predict?target={target}",
                functools.partial(model.predict, target=target),
            ),
        ]:
            pyarrow.csv.write_csv(pyarrow.table(rows), path, pyarrow.csv.WriteOptions(quoting_style="none"))
            report(task, "curl, a CSV file", functools.partial(curl, client, route, path))
            report(task, "a frame of categories", functools.partial(method, rows))
            report(task, "a frame of text", functools.partial(method, rows.astype("str")))


if __name__ == "__main__":
    main(*sys.argv[1:])
