import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

stub = prediction_service_pb2_grpc.PredictionServiceStub(grpc.insecure_channel(sys.argv[1]))
photo = tf.io.decode_image(tf.io.read_file(sys.argv[2]), channels=3)
picture = tf.image.resize(photo[None], (64, 64), method="area").numpy()
request = predict_pb2.PredictRequest(model_spec={"name": "lens-cae-reconstruction"})
request.inputs["picture"].CopyFrom(tf.make_tensor_proto(picture))
restored = tf.make_ndarray(stub.Predict(request, timeout=30).outputs["output"])
print(f"Reconstruction error: {((restored - picture) ** 2).mean():.0f}")
