"""Exporting, the commands through a server, and what happens when the server fails."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import grpc
import numpy as np
import pytest
import tensorflow as tf
import trustme
from google.protobuf import text_format
from servers import Served, with_model_server
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import tfforensics
from tfforensics import Server, ServerError, Tls, UsageError
from tfforensics.library.extractors import query_noise
from tfforensics.serving import MOST_BYTES, client, gateway, official
from tfforensics.serving.embedded import Embedded
from tfforensics.serving.export import add_version
from tfforensics.serving.repository import versions
from tfforensics.serving.running import WEIGHTS, Networks, shipped

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("serving")]
SMALL = "lens-cae-reconstruction"
PICTURE = np.random.default_rng(0).uniform(0, 255, (1, 64, 64, 3)).astype("f")


def restored(server):
    return Networks(server).get(shipped(SMALL))(PICTURE)


@pytest.fixture
def one_model(exported, tmp_path):
    return shutil.copytree(exported / SMALL, tmp_path / "models" / SMALL).parent


def operations(version):
    [graph] = SavedModel.FromString((version / "saved_model.pb").read_bytes()).meta_graphs
    inner = [node for function in graph.graph_def.library.function for node in function.node_def]
    return {node.op for node in (*graph.graph_def.node, *inner)}


def test_the_export_suits_tensorflow_serving(exported):
    names = sorted(each.stem for each in WEIGHTS.glob("*.keras"))
    for file, root in (("models.config", exported), ("models.docker.config", Path("/models"))):
        config = text_format.Parse((exported / file).read_text(), ModelServerConfig())
        listed = {each.name: each.base_path for each in config.model_config_list.config}
        assert listed == {name: str(root / name) for name in names}
    for name in names:
        used = operations(exported / name / "1")
        assert "Conv2D" in used
        assert not [op for op in used if "PyFunc" in op or "Random" in op or "Xla" in op]
        assert (
            (exported / name / "1" / "assets.extra" / "tf_serving_warmup_requests").stat().st_size
        )


def test_a_failed_export_leaves_no_version(one_model, monkeypatch):
    def full(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr("tfforensics.serving.export._write_warmup", full)
    with pytest.raises(OSError, match="No space"):
        add_version(one_model / SMALL, shipped(SMALL))
    assert os.listdir(one_model / SMALL) == ["1"]


def test_every_analysis_gives_the_same_answer_and_names_the_server(embedded, lab, tmp_path):
    photo, answers = lab.queries("a")[0], []
    for server in (None, embedded.address):
        options = {
            "library": tmp_path / str(bool(server)),
            "server": server,
            "extractor": "learned",
        }
        enrolled = tfforensics.enroll("a", lab.flats("a")[:4], **options)
        calibrated = tfforensics.calibrate("a", lab.queries("a")[1], iso=100, **options)
        [identified] = tfforensics.identify(photo, **options)
        [located] = tfforensics.locate(photo, out=tmp_path, **options)
        [lens] = tfforensics.lens(photo, server=server)
        for result in (enrolled, calibrated, identified, located, lens):
            names = ["lens-vae" if result is lens else "extractor"] + ["splicing"] * (
                result is located
            )
            assert list(result.models) == [
                tfforensics.ModelUse(name, shipped(name).sha256, server, server and 1)
                for name in names
            ]
        verdicts = identified.camera, located.verdict, lens.vignetting.verdict
        answers.append((verdicts, (identified.scores[0].pce, lens.vignetting.k)))
    assert answers[0][0] == answers[1][0]
    assert answers[0][0][0] == "a"
    assert answers[1][1] == pytest.approx(answers[0][1], rel=1e-3)


def test_a_padded_tile_gives_the_residual_of_the_process(embedded, lab):
    luma = tfforensics.open_photo(lab.queries("a")[0]).luma()[:301, :397]
    local, remote = (query_noise("learned", luma, Networks(at)) for at in (None, embedded.address))
    np.testing.assert_allclose(remote, local, atol=2e-3)


def test_the_command_takes_a_server_and_no_proxy(embedded, lab, cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "")
        monkeypatch.setenv("TFFORENSICS_TIMEOUT", "10")
        [line] = cli("lens", lab.queries("a")[0], "--server", embedded.address, "--json").lines
    assert [(each["name"], each["version"]) for each in line["models"]] == [("lens-vae", 1)]


@pytest.mark.parametrize("kind", ["embedded", "official"])
def test_serve_refuses_what_would_fill_its_memory(request, kind):
    server = request.getfixturevalue(kind)
    huge = tf.make_tensor_proto(np.float32(1), shape=(1, 1, 1, 2))
    huge.tensor_shape.dim[1].size = huge.tensor_shape.dim[2].size = 10**6
    long = tf.make_tensor_proto(np.zeros(MOST_BYTES // 4 + 1, "f"))
    with grpc.insecure_channel(server.address) as channel:
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        for tensor, code in ((huge, "INVALID_ARGUMENT"), (long, "RESOURCE_EXHAUSTED")):
            request = predict_pb2.PredictRequest(
                model_spec={"name": "extractor"}, inputs={"pair": tensor}
            )
            with pytest.raises(grpc.RpcError, match=code):
                stub.Predict(request)
        with pytest.raises(grpc.RpcError, match="INTERNAL"):
            channel.unary_unary("/tensorflow.serving.PredictionService/Predict")(b"\xff" * 99)
    np.testing.assert_allclose(restored(server.address), restored(None), atol=2e-3)


def test_a_server_that_changes_stalls_or_dies(one_model, lab):
    with Served(one_model, "--embedded") as server:
        pinned = Networks(server.address).get(shipped(SMALL))
        other = shipped("lens-vae-reconstruction")
        add_version(one_model / SMALL, other)
        assert versions(one_model / SMALL) == [1, 2]

        def until_it_is_loaded():
            for _ in range(300):
                time.sleep(0.1)
                restored(server.address)

        with pytest.raises(ServerError, match=f"other weights as {SMALL}, version 2"):
            until_it_is_loaded()
        np.testing.assert_allclose(pinned(PICTURE), restored(None), atol=2e-3)

        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)  # its threads run on until it has stopped
        try:
            with pytest.raises(ServerError, match=r"did not answer within 0\.5 s"):
                restored(Server(server.address, timeout=0.5))
            with ThreadPoolExecutor(1) as pool:
                waiting = pool.submit(pinned, PICTURE)
                options = {"library": lab.library, "extractor": "learned"}
                server.process.kill()
                results = tfforensics.identify(lab.queries("a"), server=server.address, **options)
        finally:
            server.process.kill()
        assert all(
            "is down" in text for text in (str(waiting.exception()), *(r.error for r in results))
        )


def test_tls_admits_only_those_who_trust_each_other(one_model, tmp_path, monkeypatch):
    monkeypatch.setitem(client._OPTIONS, "grpc.enable_retries", 0)
    authority, files = trustme.CA(), {}
    pems = {"ca": authority.cert_pem, "stranger": trustme.CA().cert_pem}
    pems["own"] = authority.issue_cert("localhost").private_key_and_cert_chain_pem
    for name, pem in pems.items():
        pem.write_to_path(files.setdefault(name, tmp_path / name))
    options = "--tls-certificate", files["own"], "--tls-key", files["own"], "--tls-ca", files["ca"]
    with Served(one_model, "--embedded", *options) as served:
        trusted = Server(served.address, tls=Tls(files["ca"], files["own"], files["own"]))
        np.testing.assert_allclose(restored(trusted), restored(None), atol=2e-3)
        for tls in (Tls(), Tls(files["ca"]), replace(trusted.tls, ca=files["stranger"])):
            with pytest.raises(ServerError, match="cannot be reached"):
                restored(replace(trusted, tls=tls))


@pytest.mark.skipif(sys.platform != "linux", reason="the program exists only for Linux")
def test_the_official_server_dies_with_serve(one_model, tmp_path):
    with Served(one_model, env=with_model_server(tmp_path)) as server:
        np.testing.assert_allclose(restored(server.address), restored(None), atol=2e-3)
        pid = server.process.pid
        [child] = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        server.process.kill()
    # The block ends only once the server has closed the standard error that it shares.
    with suppress(FileNotFoundError, ProcessLookupError):
        assert not Path(f"/proc/{child}/cmdline").read_bytes()


def test_serve_names_a_model_that_cannot_load(one_model, tmp_path):
    (one_model / SMALL / "1" / "saved_model.pb").write_bytes(b"damaged")
    command = [sys.executable, "-m", "tfforensics", "serve", "--models", one_model, "--port", "0"]
    done = subprocess.run(
        command, env=with_model_server(tmp_path), capture_output=True, text=True, timeout=55
    )
    assert done.returncode == 1
    assert "could not load the models" in done.stderr
    assert SMALL in done.stderr


def test_a_run_keeps_one_connection_and_waits_out_a_busy_server(one_model, lab, monkeypatch):
    backend, calls, lock = Embedded(one_model), Counter(), threading.Lock()
    backend.poll()

    class Busy(prediction_service_pb2_grpc.PredictionServiceServicer):
        def GetModelMetadata(self, request, context):  # noqa: N802
            calls["metadata"] += 1
            return backend.GetModelMetadata(request)

        def Predict(self, request, context):  # noqa: N802
            with lock:
                calls.update(["all", "now"])
                calls["most"], refused = max(calls["most"], calls["now"]), calls["all"] <= 40
            time.sleep(0.02)
            with lock:
                calls["now"] -= 1
            if refused:  # ten times for each call in flight, which is past gRPC's own retries
                context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Server Threadpool Exhausted")
            return backend.Predict(request)

    server = grpc.server(ThreadPoolExecutor(16))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Busy(), server)
    networks = Networks(f"localhost:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    monkeypatch.setattr(client, "_PAUSE", 0.01)
    try:
        with ThreadPoolExecutor(16) as pool:
            answers = [
                *pool.map(lambda _: networks.afresh().get(shipped(SMALL))(PICTURE), range(16))
            ]
    finally:
        server.stop(0)
    np.testing.assert_allclose(answers, [restored(None)] * 16, atol=2e-3)
    assert calls["metadata"] == 1
    assert calls["most"] <= 4


def test_compose_has_the_flags_and_the_calls_of_serve():
    folder = Path(__file__).parents[1] / "serving"
    compose, nginx = ((folder / n).read_text() for n in ("compose.yaml", "gateway/nginx.conf"))
    assert all(f"- --{flag}={value}\n" in compose for flag, value in official._FLAGS.items())
    assert "enable_batching" not in compose
    passed = re.findall(r"location (.*?) \{ grpc_pass", nginx)
    assert passed == [f"= /tensorflow.serving.{call}" for call in gateway._CALLS]
    assert len(passed) == nginx.count("grpc_pass")


@pytest.mark.parametrize(
    ("host", "encrypted"),
    [
        *((each, False) for each in ("localhost", "LOCALHOST", "127.0.0.1", "127.8.0.1", "[::1]")),
        *((each, True) for each in ("lab", "localhost.example", "127.0.0.1.example", "0.0.0.0")),
    ],
)
def test_only_the_loopback_goes_without_tls(host, encrypted):
    assert Server(f"{host}:8500").encrypted == encrypted
    assert not Server(f"{host}:8500", insecure=True).encrypted


@pytest.mark.parametrize(
    "address", ["", "lab", "lab:0", "lab:65536", "http://lab:1", "a@b:1", "a:1\n"]
)
def test_a_wrong_address_is_a_wrong_call(address):
    with pytest.raises(UsageError, match="HOST:PORT"):
        tfforensics.lens([], server=address)


def test_serving_refuses_a_wrong_call(exported, tmp_path):
    for message, options in (
        ("option `insecure`", {"models": exported, "host": "lab.invalid"}),
        ("no exported model", {"models": tmp_path / "none"}),
        ("cannot be opened", {"models": exported, "tls": Tls(None, "none.pem", "none.pem")}),
    ):
        with pytest.raises(UsageError, match=message):
            tfforensics.serve(**options)
