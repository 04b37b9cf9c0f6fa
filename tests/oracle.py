"""The formulas written plainly, on PyWavelets and SciPy in float64, to check the fast code."""

import numpy as np
import pywt
from scipy import ndimage


def shrink(values, sigma):
    energies = [ndimage.uniform_filter(values**2, size, mode="constant") for size in (3, 5, 7, 9)]
    signal = np.maximum(0, np.min(energies, axis=0) - sigma**2)
    return values * sigma**2 / (signal + sigma**2)


def residual(image, sigma=2.0, levels=4):
    coarse, *details = pywt.wavedec2(image.astype(float), "db4", level=levels)
    kept = [tuple(shrink(band, sigma) for band in level) for level in details]
    return pywt.waverec2([np.zeros_like(coarse), *kept], "db4")[: len(image), : image.shape[1]]


def pce(signal, pattern):
    spectrum = np.fft.fft2(signal.astype(float)) * np.fft.fft2(pattern.astype(float)).conj()
    surface = np.fft.ifft2(spectrum).real
    outside = np.ones(surface.shape, bool)
    outside[np.ix_(range(-5, 6), range(-5, 6))] = False
    return surface[0, 0] * abs(surface[0, 0]) / np.mean(surface[outside] ** 2)
