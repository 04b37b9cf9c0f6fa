"""What a client may expect of any model server.

It runs against `serve`, with the embedded server and with tensorflow_model_server or its stand-in.
With TFFORENSICS_TEST_SERVER=HOST:PORT, it runs against that one instead, which must serve a folder
from `tfforensics export`, and have the flags and the gateway of serving/compose.yaml.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import grpc
import numpy as np
import pytest
import tensorflow as tf
from rooms import room
from tensorflow_serving.apis import get_model_metadata_pb2 as metadata_pb2
from tensorflow_serving.apis import get_model_status_pb2 as status_pb2
from tensorflow_serving.apis import (
    model_management_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

import tfforensics
from tfforensics.library.extractors import query_noise
from tfforensics.networks.inference import KerasNetwork
from tfforensics.networks.signatures import signatures
from tfforensics.optics.vignetting import vignette
from tfforensics.serving import MOST_IN_BATCH
from tfforensics.serving.running import WEIGHTS, Networks, shipped

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("serving")]
Code = grpc.StatusCode
MODEL = "lens-cae-reconstruction"
PICTURE = np.random.default_rng(0).uniform(0, 255, (1, 64, 64, 3)).astype("f")


GIVEN = os.environ.get("TFFORENSICS_TEST_SERVER")


@pytest.fixture(scope="module", params=["given"] if GIVEN else ["embedded", "official"])
def address(request):
    return GIVEN or request.getfixturevalue(request.param).address


@pytest.fixture(scope="module")
def channel(address):
    with grpc.insecure_channel(
        address, [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
    ) as opened:
        yield opened


def predict(channel, spec=None, inputs=None, **fields):
    inputs = {"picture": PICTURE} if inputs is None else inputs
    tensors = {
        k: v if hasattr(v, "tensor_shape") else tf.make_tensor_proto(v) for k, v in inputs.items()
    }
    spec = {"name": MODEL} | (spec or {})
    request = predict_pb2.PredictRequest(model_spec=spec, inputs=tensors, **fields)
    return prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, timeout=30)


def code_of(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **options)
    return raised.value.code()


@pytest.mark.parametrize("name", sorted(each.stem for each in WEIGHTS.glob("*.keras")))
def test_every_signature_gives_the_result_of_the_keras_model(address, name):
    archive, random = shipped(name), np.random.default_rng(0)
    for signature, each in signatures(archive.model()).items():
        shape = (1 if name == "extractor" else MOST_IN_BATCH + 3, *each.usual[1:])
        batch = random.normal(0, 1, shape).astype("f")
        local, remote = KerasNetwork(each.model), Networks(address).get(archive, signature)
        assert local(batch).std() > 1e-3
        np.testing.assert_allclose(remote(batch), local(batch), atol=1e-3, rtol=1e-4)


def test_a_reply_names_its_model_and_the_status_agrees(channel):
    spec = predict(channel).model_spec
    assert (spec.name, spec.signature_name) == (MODEL, "serving_default")
    stub = model_service_pb2_grpc.ModelServiceStub(channel)
    [state] = stub.GetModelStatus(
        status_pb2.GetModelStatusRequest(model_spec=spec)
    ).model_version_status
    assert (state.version, state.state) == (spec.version.value, state.AVAILABLE)
    for wrong, code in (({"name": "no"}, Code.NOT_FOUND), (None, Code.INVALID_ARGUMENT)):
        assert (
            code_of(stub.GetModelStatus, status_pb2.GetModelStatusRequest(model_spec=wrong)) == code
        )


def test_metadata_lists_the_signatures(channel):
    def ask(name, fields):
        request = metadata_pb2.GetModelMetadataRequest(
            model_spec={"name": name}, metadata_field=fields
        )
        return prediction_service_pb2_grpc.PredictionServiceStub(channel).GetModelMetadata(request)

    found = metadata_pb2.SignatureDefMap()
    ask("extractor", ["signature_def"]).metadata["signature_def"].Unpack(found)
    shape = found.signature_def["query"].inputs["pair"].tensor_shape
    assert [each.size for each in shape.dim] == [-1, 544, 544, 2]
    assert code_of(ask, "no", ["signature_def"]) == Code.NOT_FOUND
    assert code_of(ask, MODEL, []) == code_of(ask, MODEL, ["size"]) == Code.INVALID_ARGUMENT


def cut_short():
    tensor = tf.make_tensor_proto(PICTURE)
    tensor.tensor_content = tensor.tensor_content[:-5]
    return tensor


def encoded(suffix, dtype=np.uint8):
    pixels = np.random.default_rng(0).normal(120, 4, (203, 530, 3)).astype(dtype)
    return cv2.imencode(suffix, pixels)[1].tobytes()


def as_photo(*files):
    return {"spec": {"name": "extractor", "signature_name": "photo"}, "inputs": {"photo": [*files]}}


REFUSED = {
    "unknown model": (Code.NOT_FOUND, {"spec": {"name": "../extractor"}}),
    "unknown version": (Code.NOT_FOUND, {"spec": {"version": {"value": 9999}}}),
    "unknown signature": (Code.FAILED_PRECONDITION, {"spec": {"signature_name": "no"}}),
    "unknown label": (Code.INVALID_ARGUMENT, {"spec": {"version_label": "stable"}}),
    "no name": (Code.INVALID_ARGUMENT, {"spec": {"name": ""}}),
    "no input": (Code.INVALID_ARGUMENT, {"inputs": {}}),
    "wrong name": (Code.INVALID_ARGUMENT, {"inputs": {"image": PICTURE}}),
    "extra input": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE, "more": PICTURE}}),
    "wrong type": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE.astype("d")}}),
    "wrong rank": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE[0, :1]}}),
    "rank too high": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE[None]}}),
    "one number": (Code.INVALID_ARGUMENT, {"inputs": {"picture": np.float32(1)}}),
    "wrong size": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE[:, :32]}}),
    "empty batch": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE[:0]}}),
    "wrong depth": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE[..., :2]}}),
    "cut short": (Code.INVALID_ARGUMENT, {"inputs": {"picture": cut_short()}}),
    "unknown output": (Code.INVALID_ARGUMENT, {"output_filter": ["no"]}),
    "output twice": (Code.INVALID_ARGUMENT, {"output_filter": ["output"] * 2}),
    "large batch": (Code.INVALID_ARGUMENT, {"inputs": {"picture": PICTURE.repeat(9, axis=0)}}),
    "no photo": (Code.INVALID_ARGUMENT, as_photo(b"")),
    "cut-off photo": (Code.INVALID_ARGUMENT, as_photo(encoded(".jpg")[:3000])),
    "deep photo": (Code.INVALID_ARGUMENT, as_photo(encoded(".png", np.uint16))),
    "huge photo": (
        Code.INVALID_ARGUMENT,
        as_photo(encoded(".png")[:16] + b"\0\0\xff\0" * 2 + b"\x08"),
    ),
    "two photos": (Code.INVALID_ARGUMENT, as_photo(*[encoded(".jpg")] * 2)),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_request_is_refused_and_the_server_goes_on(channel, fault):
    code, request = REFUSED[fault]
    assert code_of(predict, channel, **request) == code
    assert tf.make_ndarray(predict(channel).outputs["output"]).shape == PICTURE.shape


def test_eight_clients_each_get_their_own_answer(address):
    batches = np.random.default_rng(1).normal(0, 1, (8, 6, 32, 32, 30)).astype("f")
    archive = shipped("lens-vae")

    def client(batch):
        network = Networks(address).get(archive)
        return np.concatenate([network(each[None]) for each in batch])

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(client, batches))
    np.testing.assert_allclose(answers, [*map(Networks().get(archive), batches)], atol=1e-4)


def test_eight_examiners_at_once_lose_no_photo(address, lab):
    photos, options = lab.queries("a")[:2], {"library": lab.library, "extractor": "learned"}
    with ThreadPoolExecutor(8) as pool:
        runs = [
            pool.submit(tfforensics.identify, photos, server=address, **options) for _ in range(8)
        ]
    assert [getattr(each, "camera", each) for run in runs for each in run.result()] == ["a"] * 16


def test_no_client_can_unload_the_models(channel):
    stub = model_service_pb2_grpc.ModelServiceStub(channel)
    nothing = model_management_pb2.ReloadConfigRequest(config={"model_config_list": {}})
    assert code_of(stub.HandleReloadConfigRequest, nothing, timeout=30) == Code.UNIMPLEMENTED
    assert predict(channel).model_spec.name == MODEL


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_photo_gives_the_residual_of_the_process(channel, suffix):
    [served] = tf.make_ndarray(predict(channel, **as_photo(encoded(suffix))).outputs["residual"])
    local = query_noise("learned", tfforensics.open_photo(encoded(suffix)).luma(), Networks())
    assert local.std() > 0.1
    np.testing.assert_allclose(served, local, atol=2e-3)


def test_a_photo_gives_the_mask_of_its_vignetting(channel):
    def mask(k):
        file = cv2.imencode(".jpg", cv2.convertScaleAbs(vignette(room(3), k)))[1].tobytes()
        reply = predict(channel, {"signature_name": "photo"}, {"photo": [file]})
        return tf.make_ndarray(reply.outputs["mask"])[0]

    clean, dark = mask(0), mask(0.5)
    assert not clean.any()
    assert dark[:8, :8].all()
    assert not dark[24:40, 24:40].any()


def test_the_example_needs_only_the_stock_stubs(address, lab, tmp_path):
    example, photo = Path(__file__).parents[1] / "serving" / "example.py", lab.queries("a")[0]
    subprocess.run([sys.executable, example, address, photo, tmp_path / "w.npy"], check=True)
    assert "tfforensics" not in example.read_text()
    local = query_noise("learned", tfforensics.open_photo(photo).luma(), Networks())
    np.testing.assert_allclose(np.load(tmp_path / "w.npy"), local, atol=2e-3)
