"""The preprocessing in TensorFlow equals the package's own, in training and in a served model."""

import shutil

import grpc
import numpy as np
import pytest
import tensorflow as tf
from servers import Served, with_model_server
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import tfforensics
from tfforensics.identification.classifiers.training import PREPROCESSING
from tfforensics.networks import graph_preprocessing, graph_wavelet, pipeline
from tfforensics.networks.archive import Archive
from tfforensics.networks.inference import KerasNetwork
from tfforensics.networks.signatures import signatures
from tfforensics.prnu.wavelet import residual
from tfforensics.serving.running import Networks, shipped
from tfforensics.simulate import scene

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(8))
def test_the_wavelet_equals_the_kernel(seed):
    random = np.random.default_rng(seed)
    shape, sigma = tuple(random.integers(1, 40 if seed % 2 else 300, 2)), random.uniform(1, 20)
    grey = 255 * scene((300, 300), seed)[: shape[0], : shape[1], 1] + random.normal(0, 3, shape)
    [found] = graph_wavelet.residual(grey[None].astype("f"), sigma).numpy()
    np.testing.assert_allclose(found, residual(grey, sigma=sigma), atol=2e-3)


@pytest.mark.parametrize("method", ["cae", "mandelli", "lukas"])
def test_the_pipeline_gives_each_residual_in_order(method):
    steps, random = PREPROCESSING[method], np.random.default_rng(0)
    photos = [random.integers(0, 256, (*s, 3), np.uint8) for s in ((1100, 300), (130, 170))] * 2
    middles = [steps.middle(each) for each in photos]
    for photo, middle, found in zip(
        photos, middles, pipeline.residuals(middles, steps), strict=True
    ):
        np.testing.assert_array_equal(graph_preprocessing.middle(steps, photo), middle)
        np.testing.assert_allclose(found, steps.residual(middle), atol=2e-3)
        np.testing.assert_array_equal(graph_preprocessing.tiles(steps, found), steps.tiles(found))


def test_the_pipeline_passes_on_a_photos_own_error():
    pictures = (tfforensics.open_photo(each).rgb() for each in (np.ones((128, 128), "B"), b"?"))
    with pytest.raises(tfforensics.PhotoError):
        list(pipeline.residuals(pictures, PREPROCESSING["cae"]))


def test_served_classifiers_rank_a_photo_as_identify_does(lab, tmp_path, monkeypatch):
    for name, folder in (("a", "Zoë's"), ("b", "other")):
        shutil.copytree(lab.folder / name / "query", tmp_path / "data" / folder)
    models = [tmp_path / method for method in ("vae", "mandelli", "lukas")]
    for each in models:
        tfforensics.train(each.name, tmp_path / "data", out=each, epochs=1, steps=2)
        assert (each / "model.litert").exists()
    monkeypatch.setattr("tfforensics.serving.deployment.WEIGHTS", tmp_path / "none")
    written = tfforensics.export(tmp_path / "served", models=models)
    assert written[0].signatures == (
        "serving_default",
        "encoder",
        "decoder",
        "discriminator",
        "photo",
    )
    photo, random = lab.flats("a")[0], np.random.default_rng(0)

    def ranked(name, file):
        spec, inputs = (
            {"name": name, "signature_name": "photo"},
            {"photo": tf.make_tensor_proto([file])},
        )
        reply = stub.Predict(predict_pb2.PredictRequest(model_spec=spec, inputs=inputs), timeout=60)
        [names], [shares] = (
            tf.make_ndarray(reply.outputs[k]) for k in ("cameras", "probabilities")
        )
        return dict(zip(map(bytes.decode, names), shares, strict=True))

    with (
        Served(tmp_path / "served", env=with_model_server(tmp_path)) as server,
        grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        for model, exported in zip(models, written, strict=True):
            [local] = tfforensics.identify(photo, model=model, turns=False)
            expected = {each.camera: each.probability for each in local.scores}
            assert ranked(exported.name, photo.read_bytes()) == pytest.approx(expected, abs=5e-3)
            for name, each in signatures((stored := Archive(model)).model()).items():
                batch = random.normal(0, 3, (2, *each.usual[1:])).astype("f")
                remote = Networks(server.address).get(stored, name)
                np.testing.assert_allclose(
                    remote(batch), KerasNetwork(each.model)(batch), atol=1e-4
                )
        with pytest.raises(grpc.RpcError, match="cannot score a photo of this size"):
            ranked(written[2].name, tf.io.encode_png(np.ones((128, 128, 3), "B")).numpy())
        with pytest.raises(tfforensics.ServerError, match="lacks the model lens-vae"):
            Networks(server.address).get(shipped("lens-vae"))
