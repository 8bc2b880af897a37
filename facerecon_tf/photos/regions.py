"""Finding what was obfuscated in a photo, and how."""

import dataclasses
import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from facerecon_tf.filters import Filter
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.blurs import find_blurs, has_content
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.deface import deface_operator, nearest_deface_ellipse, with_true_sides
from facerecon_tf.photos.grids import Grid
from facerecon_tf.photos.kernels import fit_blur, rough_spread
from facerecon_tf.photos.mosaics import Mosaic, find_mosaics, mosaic_at
from facerecon_tf.photos.outlines import MIN_SIDE
from facerecon_tf.photos.sampling import fit_sampling
from facerecon_tf.photos.seams import Seams
from facerecon_tf.photos.shapes import Shape
from facerecon_tf.photos.sides import on_nearby_steps, outlines_a_blur
from facerecon_tf.workers import single_threaded_blas, worker_pool

_SAME_REGION = 0.4  # the share of the smaller box that two may have in common
_NEARLY_ALL = 0.7  # of a picture's area
# The least blur that counts, as a standard deviation: in pixels, and as a share of the region.
_MIN_SPREAD, _MIN_SPREAD_SHARE = 1.2, 0.005
# With no seam to tell it from a soft photo, a picture that is blurred all over needs more.
_MIN_WHOLE_SPREAD, _MIN_WHOLE_SPREAD_SHARE = 2.3, 0.012
_DETAIL, _MAX_DETAIL_SHARE = 12, 0.001  # levels, and the pixels that may have more


@dataclass(frozen=True)
class Region:
    """`obfuscation` was applied to `box`, and replaced the pixels in `shape`."""

    box: Box
    obfuscation: Obfuscation
    shape: Shape

    @classmethod
    def given(cls, box: Box, obfuscation: Obfuscation) -> Region:
        return cls(box, obfuscation, Shape.of(box, obfuscation.ellipse))

    def within(self, photo: np.ndarray) -> Region:
        """Cut by the photo's border. An ellipse keeps its place."""
        return dataclasses.replace(self, box=self.box.within(photo))

    @property
    def mask(self) -> np.ndarray:
        return self.shape.mask(self.box)


def find_regions(
    photo: np.ndarray, box: Box | None = None, obfuscation: Obfuscation | None = None
) -> list[Region]:
    """From top to bottom. A `box` replaces the search, and an `obfuscation` the fit."""
    if box and obfuscation:
        return [Region.given(box, obfuscation).within(photo)]
    box = box and box.within(photo)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    with single_threaded_blas():
        if obfuscation:
            return _regions_with(obfuscation, grey)
        regions = _region_in(grey, box) if box else _all_regions(grey)
    return sorted(regions, key=lambda region: (region.box.y, region.box.x))


def _all_regions(grey: np.ndarray) -> list[Region]:
    if min(grey.shape) < MIN_SIDE:
        return []
    seams = Seams(grey)
    mosaics, blurs = find_outlines(grey, seams)
    with worker_pool() as pool:
        fitted = pool.map(lambda x: _blur_region(grey, seams, x, may_be_scenery=True), blurs)
        regions = [mosaic_region(grey, mosaic, mosaic.shape) for mosaic in mosaics]
        regions += itertools.chain.from_iterable(fitted)
    if regions or not _is_faint(seams.curvature):
        return regions
    whole = Shape.of(Box.around(grey))
    return _blur_region(grey, seams, whole, _MIN_WHOLE_SPREAD, _MIN_WHOLE_SPREAD_SHARE)


def find_outlines(grey: np.ndarray, seams: Seams) -> tuple[list[Mosaic], list[Shape]]:
    taken: list[Box] = []

    def is_new(box: Box) -> bool:
        if any(box.overlap(x) > _SAME_REGION * min(box.area, x.area) for x in taken):
            return False
        taken.append(box)
        return True

    with worker_pool() as pool:
        searching = pool.submit(find_mosaics, grey)
        blurs = sorted(find_blurs(grey, seams), key=lambda blur: -blur[0])
    mosaics = sorted(searching.result(), key=lambda mosaic: -mosaic.evidence)
    mosaics = [mosaic for mosaic in mosaics if is_new(mosaic.shape.box)]
    return mosaics, [shape for _, shape in blurs if is_new(shape.box)]


def _region_in(grey: np.ndarray, box: Box) -> list[Region]:
    if mosaic := mosaic_at(grey, box):
        return [mosaic_region(grey, mosaic, Shape.of(box, mosaic.shape.ellipse))]
    seams = Seams(grey)
    rectangle = Shape.of(on_nearby_steps(box, grey))
    ellipse = seams.sharpened(Shape.of(box, ellipse=True))
    is_ellipse = seams.evidence(ellipse) > max(seams.evidence(rectangle), 0) + 3
    return _blur_region(grey, seams, ellipse if is_ellipse else rectangle)


def _regions_with(obfuscation: Obfuscation, grey: np.ndarray) -> list[Region]:
    """A picture with no smaller region in it is taken for a crop of one."""
    whole = [Region.given(Box.around(grey), obfuscation)]
    if min(grey.shape) < MIN_SIDE:
        return whole
    seams, is_mosaic = Seams(grey), obfuscation.kind == "pixelate"
    if is_mosaic:
        detail = cv2.absdiff(grey, obfuscation.sampled("mean").apply(grey[..., None])[..., 0])
    else:
        blurred_edge = obfuscation.across(np.repeat([0.0, 255], grey.shape[1]))
        detail = cv2.subtract(seams.curvature, np.array(np.abs(np.diff(blurred_edge, 2)).max()))
    if _is_faint(detail):
        return whole
    mosaics, blurs = find_outlines(grey, seams)
    if is_mosaic:
        regions = [_on_the_grid_of(mosaic, obfuscation, grey) for mosaic in mosaics]
    else:
        regions = [
            Region(x.box.within(grey), dataclasses.replace(obfuscation, ellipse=x.ellipse), x)
            for x in blurs
            if outlines_a_blur(x, grey, rough_spread(grey, x))
        ]
    return regions if 0 < sum(x.box.area for x in regions) < _NEARLY_ALL * grey.size else whole


def _on_the_grid_of(mosaic: Mosaic, given: Obfuscation, grey: np.ndarray) -> Region:
    box = mosaic.shape.box.within(grey)

    def aligned(along: Filter, grid: Grid, start: int) -> Filter:
        if along.offset or not math.isclose(along.size, grid.size, rel_tol=0.01):
            return along
        return dataclasses.replace(along, offset=grid.filter_from(start).offset % along.size)

    across = aligned(given.across, mosaic.across, box.x)
    down = aligned(given.down, mosaic.down, box.y)
    return Region(box, Obfuscation(across, down, mosaic.shape.ellipse), mosaic.shape)


def _is_faint(detail: np.ndarray) -> bool:
    return bool(np.count_nonzero(detail >= _DETAIL) <= _MAX_DETAIL_SHARE * detail.size)


def mosaic_region(grey: np.ndarray, mosaic: Mosaic, shape: Shape) -> Region:
    box = shape.box.within(grey)
    obfuscation = mosaic.obfuscation(box, shape.ellipse)
    if mosaic.across.is_soft or mosaic.down.is_soft:
        obfuscation = obfuscation.sampled("area")
    elif not shape.ellipse:
        obfuscation = fit_sampling(grey, box, obfuscation)
    return Region(box, obfuscation, shape)


def _blur_region(
    grey: np.ndarray,
    seams: Seams,
    shape: Shape,
    least: float = _MIN_SPREAD,
    least_share: float = _MIN_SPREAD_SHARE,
    may_be_scenery: bool = False,
) -> list[Region]:
    if min(shape.box.within(grey)[2:]) < MIN_SIDE // 2 or not has_content(grey, shape):
        return []
    box, ellipse, rival = shape.box.within(grey), shape, None
    if shape.ellipse:
        ellipse = nearest_deface_ellipse(shape, seams)
        rival = deface_operator(ellipse)
        if (
            rival[0].overlap(Box.around(grey)) < rival[0].area
            or rival[0].overlap(box) < box.area / 2
        ):
            rival = None
    least = max(least, least_share * min(box[2:]))
    obfuscation = fit_blur(grey, shape, least, rival, may_be_scenery)
    if rival and obfuscation is rival[1]:
        return [Region(with_true_sides(grey, ellipse), rival[1], ellipse)]
    return [Region(box, obfuscation, shape)] if obfuscation else []
