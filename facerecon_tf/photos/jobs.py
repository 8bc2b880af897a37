"""From a picture file to its obfuscated or reconstructed copy."""

import dataclasses
from pathlib import Path

import numpy as np

from facerecon_tf.images import Picture, read_picture, write_picture
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region, with_regions_reconstructed
from facerecon_tf.photos.outputs import ESTIMATE_NOTICE, comparison_path
from facerecon_tf.photos.regions import Region, find_regions


def obfuscate_file(source: Path, output: Path, box: Box | None, obfuscation: Obfuscation) -> None:
    picture = read_picture(source)
    region = Region.given(box or Box.around(picture.rgb), obfuscation)
    obfuscate_region(picture.rgb, region.within(picture.rgb))
    write_picture(output, picture)


def reconstruct_file(
    source: Path,
    output: Path,
    box: Box | None,
    obfuscation: Obfuscation | None,
    model: str | None,
    compare: bool,
) -> list[Region]:
    """Writes nothing if there are no regions."""
    before = read_picture(source)
    if not (regions := find_regions(before.rgb, box, obfuscation)):
        return []
    after = dataclasses.replace(before, rgb=with_regions_reconstructed(before.rgb, regions, model))
    write_picture(output, after, ESTIMATE_NOTICE)
    if compare:
        alpha = None if before.alpha is None else np.tile(before.alpha, 2)
        both = Picture(np.hstack([before.rgb, after.rgb]), alpha, before.colour_profile)
        write_picture(comparison_path(output), both, ESTIMATE_NOTICE)
    return regions
