"""`docevent serve` on real Ray Serve, on loopback."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import psutil
import pytest
from fastapi import HTTPException, Request

import docevent
from docevent.service import guard
from tests.cli.processes import COMMAND, environment, run, survivors

TOKEN = "a-token-for-the-tests"
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(detector_folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("serve") / "home"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(path="/predict", body=None, **headers):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        body = json.dumps(body).encode() if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", path, body, HEADERS | headers)
        response = connection.getresponse()
        return response.status, json.load(response)

    command = [*COMMAND, "serve", detector_folder, "--port", str(port)]
    variables = environment(home) | {"DOCEVENT_TOKEN": TOKEN}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("Serving") for line in process.stderr)
            yield SimpleNamespace(ask=ask, port=port, process=psutil.Process(process.pid))
        finally:
            process.terminate()
        assert process.wait(60) == 0
    assert survivors(home) == []


def test_requests_at_once_each_get_their_own_documents_events(server, detector_folder, sample):
    texts = [document.text for document in sample["test"]]
    bodies = [{"documents": [text, {"id": "x", "text": "", "desk": "home"}]} for text in texts]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda body: server.ask(body=body), bodies))
    for expected, (status, answer) in zip(
        docevent.load(detector_folder).predict(texts), answers, strict=True
    ):
        first, second = answer["documents"]
        assert (status, first["text"]) == (200, expected.text)
        assert [event["type"] for event in first["events"]] == [e.type for e in expected.events]
        assert second == {"id": "x", "text": "", "events": [], "meta": {"desk": "home"}}


@pytest.mark.parametrize(
    ("body", "headers", "status", "reason"),
    [
        (["a"], {"Authorization": "Bearer wrong"}, 401, "Authorization: Bearer"),
        (["a"], {"Content-Type": "text/plain"}, 415, "application/json"),
        (b"{", {}, 400, "not valid JSON"),
        (b'["\\ud83d"]', {}, 400, "not valid JSON"),
        (b"[" * 100_000, {}, 400, "not valid JSON"),
        (["a", {"txt": "b"}], {}, 422, "Document 2: text: this field is required"),
        (["a"] * 257, {}, 413, "256 documents"),
        (["a" * guard.MOST_BYTES], {}, 413, "bytes"),
        (iter([b" " * guard.MOST_BYTES, b"[]"]), {}, 413, "bytes"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_refused_with_the_reason(server, body, headers, status, reason):
    code, answer = server.ask(body=body, **headers)
    assert code == status
    assert reason in answer["detail"]


def test_health_and_openapi_need_no_token(server):
    assert server.ask("/health", Authorization="") == (200, {"status": "ok"})
    _, described = server.ask("/openapi.json", Authorization="")
    assert described["paths"].keys() == {"/health", "/predict"}
    assert {"Document", "Event"} <= described["components"]["schemas"].keys()


def test_nothing_listens_beyond_loopback(server):
    listening = {
        connection.laddr.ip
        for process in (server.process, *server.process.children(recursive=True))
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert {"127.0.0.1"} <= listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_port_in_use_is_named(server, detector_folder):
    assert "Cannot listen" in run("serve", detector_folder, "--port", server.port).stderr


def test_with_no_token_only_loopback_names_are_answered():
    def request(host):
        return Request({"type": "http", "path": "/", "headers": [(b"host", host)]})

    for host in (b"localhost:8000", b"127.0.0.1", b"[::1]:8000"):
        guard.authorize(request(host), None)
    with pytest.raises(HTTPException, match="403"):
        guard.authorize(request(b"example.org:8000"), None)
