import http.server
import os
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
import urllib3

import bayesd

ROW = pd.DataFrame({"Rain": ["no"], "Wet": ["no"]})


@pytest.fixture
def proxy(client):
    """Passes requests on to the server. Its `faults` replace the next answers: a status, or None to hang up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            while self.headers.get("Transfer-Encoding") and (size := int(self.rfile.readline(), 16) + 2):
                body += self.rfile.read(size)[:-2]
                if size == 2:
                    break
            headers = {name: value for name, value in self.headers.items() if name != "Transfer-Encoding"}
            server.seen.append(headers)
            answer = urllib3.request(self.command, client.url + self.path, body=body, headers=headers)
            if not server.faults:
                self.send_response(answer.status)
                for name, value in answer.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.data)
            elif status := server.faults.pop(0):
                self.send_error(status)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.seen = [], []
        server.client = bayesd.Client(f"http://127.0.0.1:{server.server_port}", client.token, retries=2)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_change_whose_answers_are_lost_happens_once(proxy, lawn):
    model = proxy.client.model("lawn")
    proxy.faults += [None, 502]
    assert model.learn(ROW)["rows"] == 1
    assert not proxy.faults
    assert lawn.definition()["rows"] == 1
    model.learn(ROW)
    assert lawn.definition()["rows"] == 2


def test_retries_end(proxy):
    proxy.faults += [503] * 4
    with pytest.raises(bayesd.BayesdError, match="503") as raised:
        proxy.client.models()
    assert (raised.value.code, len(proxy.seen)) == ("unreachable", 3)


@pytest.mark.usefixtures("lawn")
def test_a_client_asks_for_the_version_that_it_wrote(proxy):
    version = proxy.client.model("lawn").learn(ROW)["version"]
    proxy.client.model("lawn")
    assert proxy.seen[-1]["Bayesd-Min-Version"] == str(version)


def test_a_model_that_another_client_deleted_is_not_found(client, lawn):
    with bayesd.Client(client.url, client.token) as other:
        other.model("lawn").delete()
    with pytest.raises(bayesd.BayesdError, match="not_found"):
        lawn.query()


def test_a_job_shows_progress_and_ctrl_c_cancels_it(client, capsys):
    states = [str(state) for state in range(8)]
    nodes = [{"name": f"X{at}", "states": states, "parents": ["Z"]} for at in range(8)]
    model = client.create("slow", [{"name": "Z", "states": states, "latent": True}, *nodes], replace=True)
    model.learn(model.simulate(5000, seed=1).drop(columns="Z"), fit="later")
    shown = []

    def interrupt():
        try:
            eventually(lambda: shown.append(capsys.readouterr().err) or "%" in shown[-1])
        finally:
            signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with bayesd.Client(client.url, client.token) as watched, pytest.raises(KeyboardInterrupt):
        watched.model("slow").fit(max_iterations=1_000_000, tolerance=0)
    assert "fit" in shown[-1]
    eventually(lambda: client.jobs()["state"].iloc[0] == "cancelled")


def test_a_started_server_is_private_and_keeps_what_it_is_told_to(tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESD_NO_AUTH", "true")
    with bayesd.start("--demo", db=tmp_path / "models.db") as first:
        assert urllib3.request("GET", first.url + "/v1/models").status == 401
    assert first.process.returncode is not None
    with bayesd.start(db=tmp_path / "models.db") as second:
        assert "sprinkler" in second.models().index


def test_a_model_keeps_its_server_alive():
    model = bayesd.start("--demo").model("die")
    assert model.definition()["name"] == "die"


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(bayesd.BayesdError, match="--max-nodes"):
        bayesd.start("--max-nodes=0")
    with pytest.raises(FileNotFoundError, match="PATH"):
        bayesd.start(binary="no-such-program")


def test_a_started_server_ends_with_a_process_that_dies(repository, tmp_path):
    script = "import bayesd, os; server = bayesd.start(db='models.db'); os._exit(0)"
    environment = os.environ | {"PYTHONPATH": str(repository / "clients/python/src")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)

    def database_is_free():
        try:
            bayesd.start(db=tmp_path / "models.db").close()
        except bayesd.BayesdError:
            return False
        return True

    eventually(database_is_free)
