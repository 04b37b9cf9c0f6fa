"""Every experiment, by the name that the command takes."""

from collections.abc import Callable

from tfforensics.evaluate import (
    classifiers,
    copies,
    crowds,
    edits,
    false_alarms,
    forgeries,
    identification,
    lens_measurement,
    lenses,
    localisation,
    marks,
    matching,
    noise,
    prediction,
    separation,
    speeds,
    validation,
)
from tfforensics.evaluate.constants import (
    alarms,
    blind,
    distortion,
    levels,
    likelihood,
    limits,
    texture,
)
from tfforensics.evaluate.results import Results
from tfforensics.evaluate.study import Study

BY_DEFAULT: dict[str, Callable[[Study], Results]] = {
    "aberrations": lenses.confusion_tables,
    "classifiers": classifiers.identification,
    "noise": noise.noise_models,
    "maps": prediction.correlation_maps,
    "predictors": prediction.predictor_tables,
    "panel": forgeries.panel,
    "risk": prediction.blocks_at_risk,
    "roc": forgeries.envelopes,
    "cinfisos": prediction.cinfisos,
    "fingerprints": noise.fingerprint_quality,
    "autocorrelation": noise.autocorrelation,
    "matching": matching.error_rates,
    "locate": localisation.defaults,
    "lens": lens_measurement.against_strength,
}
"""Those of ``docs/papers.md``. The rest run when they are named, and are in ``docs/figures.md``."""

EXPERIMENTS = BY_DEFAULT | {
    "identify": identification.at_defaults,
    "validation": validation.validation,
    "separation": separation.beside_the_peer,
    "each-alone": identification.each_alone,
    "wrong-pairs": identification.wrong_pairs,
    "extractors": identification.extractors,
    "marks": marks.shared_marks,
    "copies": copies.everyday,
    "crops": copies.off_centre,
    "copies-located": copies.untouched,
    "one-model": crowds.one_model,
    "cluster": crowds.clusters,
    "index": crowds.index,
    "trained-models": classifiers.at_defaults,
    "edits": edits.realistic,
    "forgery-sets": edits.public_sets,
    "splices": localisation.splices,
    "untouched-tiles": false_alarms.in_tiles,
    "untouched-frames": false_alarms.in_frames,
    "iso-chart": speeds.chart,
    "iso-false-alarms": speeds.false_alarms,
    "lens-defaults": lenses.at_defaults,
    "lens-copies": lens_measurement.in_copies,
    "lens-pooling": lens_measurement.pooling,
    "real-lenses": lens_measurement.real_lenses,
    "alarm-thresholds": alarms.refit,
    "blind-constants": blind.refit,
    "texture-weights": texture.refit,
    "distortion-constants": distortion.refit,
    "likelihood-model": likelihood.refit,
    "level-gains": levels.refit,
    "noise-limits": limits.refit,
}
