"""Obfuscating or reconstructing the regions of a photo."""

import dataclasses
from pathlib import Path

import numpy as np

from facerecon_tf.experiments import COMPACT
from facerecon_tf.networks.inputs import reconstruct_crops
from facerecon_tf.networks.linear import LinearEstimator
from facerecon_tf.networks.models import load_model
from facerecon_tf.photos.regions import Region

_REACH = 8  # standard deviations, past which no blur takes anything in


def obfuscate_region(photo: np.ndarray, region: Region) -> None:
    """In place."""
    box, obfuscation = region.box, dataclasses.replace(region.obfuscation, ellipse=False)
    frame = box
    if obfuscation.across.edge == "photo":
        spread = max(obfuscation.across.spread, obfuscation.down.spread)
        frame = box.grown(int(_REACH * spread) + 1).within(photo)
    inside = box.shifted(-frame.x, -frame.y)
    hidden = obfuscation.apply(photo[frame.pixels])[inside.pixels]
    np.copyto(photo[box.pixels], hidden, where=region.mask[..., None])


def with_regions_reconstructed(
    photo: np.ndarray, regions: list[Region], model: str | Path | None = None
) -> np.ndarray:
    """A copy of `photo`. Each region is estimated from the photo as it was given."""
    result = photo.copy()
    for region in regions:
        estimator = load_model(model or COMPACT).reconstruct
        pixels, mask = region.box.pixels, region.mask
        if isinstance(estimator, LinearEstimator):
            face = estimator.in_photo(photo, pixels, mask, region.obfuscation)
        else:
            [face] = reconstruct_crops(photo[pixels][None], region.obfuscation, model or COMPACT)
        np.copyto(result[pixels], face, where=mask[..., None])
    return result
