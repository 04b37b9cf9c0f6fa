"""Each method of identification as one model, compiled with its loss."""

import keras
from keras import layers, ops

from tfforensics.networks import autoencoders, baselines
from tfforensics.networks.blocks import BlockSpectrum
from tfforensics.networks.card import PAIRWISE, ClassifierMethod, Head
from tfforensics.networks.fitting import Task

_KL_WEIGHT = 1e-3
_OWN_BLOCK = 0.1  # the weight of a block's spectrum, beside the mean of its patch
# label smoothing: without it, a few confident errors dominate the validation loss and stop training
# too soon
_SMOOTHING = 0.1


def classifier(
    method: ClassifierMethod, cameras: int, *, head: Head = "discriminator", joint: bool = True
) -> Task:
    """Build a model that maps residuals to a logit for each camera, or pairs to one logit.

    With `joint`, the classification loss trains an autoencoder's encoder too. Without it, gradients
    stop at the latent representation, as in Bernacki and Scherer (2025).
    """
    if method in PAIRWISE:
        model = baselines.mandelli() if method == "mandelli" else baselines.lukas()
        loss = keras.losses.BinaryCrossentropy(from_logits=True)
        return Task(model, loss, [keras.metrics.BinaryAccuracy("accuracy", threshold=1e-9)])
    residual = keras.Input((None, None, 3), name="residual")
    spectrum = BlockSpectrum(name="spectrum")(residual)
    steadied = spectrum
    if method != "kirchner":  # one block says little, and an encoder's max-pools cannot form a mean
        mean = layers.GlobalAveragePooling2D(keepdims=True, name="patch")(spectrum)
        steadied = mean + _OWN_BLOCK * spectrum
    standard = layers.BatchNormalization(momentum=0.9, center=False, scale=False)(steadied)
    channels = spectrum.shape[-1]
    if method == "kirchner":
        logits = baselines.kirchner(channels, cameras)(standard)
    else:
        encoder = autoencoders.encoder(channels, kl_weight=_KL_WEIGHT if method == "vae" else None)
        latent = encoder(standard)
        reader = autoencoders.svm if head == "svm" else autoencoders.discriminator
        logits = autoencoders.ReconstructionLoss(name="reconstruction")(
            reader(cameras)(latent if joint else ops.stop_gradient(latent)),
            autoencoders.decoder(channels)(latent),
            spectrum,
        )
    loss = (
        keras.losses.CategoricalHinge()
        if head == "svm"
        else keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=_SMOOTHING)
    )
    model = keras.Model(residual, logits, name=f"{method}_classifier")
    return Task(model, loss, [keras.metrics.CategoricalAccuracy("accuracy")])
