"""Fitting a rectangle or an ellipse to where a smooth area ends."""

from dataclasses import dataclass

import numpy as np

from facerecon_tf.photos.shapes import Shape

MIN_SIDE = 20

_ANGLES = (np.arange(160) + 0.5) * 2 * np.pi / 160
_REACH = 3.5  # times the seed's radius
_STRAY_COST = 1.0  # of a hit inside a shape, where one on its outline counts 1
_MAX_ASPECT = 2.5
# Fixed, so that a photo always gives the same result.
_QUADRUPLES = np.sort(np.random.default_rng(0).random((300, 4)))


@dataclass(frozen=True)
class Hits:
    """The first rough pixel along each ray that met one, relative to where they began."""

    origin: np.ndarray
    radius: float
    points: np.ndarray  # (N, 2), as x and y

    def score(self, beyond: np.ndarray) -> np.ndarray:
        """From each hit's distance outside a shape. A ray may leak where the seam is faint."""
        slack = 1 + self.radius / 200
        on_outline = np.maximum(1 - (beyond / (1.5 * slack)) ** 2, 0)
        return (on_outline - _STRAY_COST * (beyond < -8 - slack)).sum(axis=-1) / len(_ANGLES)

    def shape(self, low: np.ndarray, high: np.ndarray, ellipse: bool) -> Shape:
        """The hits are the middles of the outermost pixels."""
        sides = np.concatenate([self.origin + low - 0.5, self.origin + high + 0.5])
        return Shape(tuple(sides.tolist() if ellipse else sides.round().tolist()), ellipse)


def cast_rays(rough: np.ndarray, x: float, y: float, radius: float) -> Hits:
    distances = np.arange(int(0.7 * radius), _REACH * radius + 8, 0.7, dtype=np.float32)
    origin = np.floor([x, y]) + 0.5
    columns, rows = (
        np.clip(start + np.outer(direction(_ANGLES).astype(np.float32), distances), 0, side - 1)
        for start, direction, side in zip(origin, (np.cos, np.sin), rough.shape[::-1], strict=True)
    )
    columns, rows = columns.astype(np.int32), rows.astype(np.int32)
    met = rough[rows, columns] > 0
    rays = np.flatnonzero(met.any(axis=1))
    first = rays, met[rays].argmax(axis=1)
    return Hits(origin, radius, np.column_stack([columns[first], rows[first]]) + 0.5 - origin)


def fit_rectangle(hits: Hits) -> tuple[float, Shape]:
    """Moves each side in turn to where it suits most hits."""
    outward = np.hstack([-hits.points, hits.points]).astype(np.float32)
    extents, best = np.full(4, np.floor(0.6 * hits.radius), np.float32), 0.0
    for side in [0, 2, 1, 3] * 3:
        others = np.delete(outward - extents, side, axis=1).max(axis=1)
        tried = np.unique(np.append(outward[:, side], extents[side]))
        tried = tried[tried >= np.floor(0.6 * hits.radius)]
        scores = hits.score(np.maximum(outward[:, side] - tried[:, None], others))
        extents[side], best = tried[scores.argmax()], scores.max()
    is_large = (extents[:2] + extents[2:]).min() >= MIN_SIDE - 1
    return float(best * is_large), hits.shape(-extents[:2], extents[2:], False)


def fit_ellipse(hits: Hits) -> tuple[float, Shape]:
    """RANSAC on a x² + b y² + c x + d y = 1, then least squares on the hits that agree."""
    nothing = 0.0, Shape((0, 0, 1, 1), True)
    if len(hits.points) < 16:
        return nothing
    terms = np.hstack([hits.points**2, hits.points])
    chosen = terms[(_QUADRUPLES * len(terms)).astype(int)]
    for _ in range(3):
        normal = chosen.swapaxes(1, 2) @ chosen + np.diag(1e-10 * (terms**2).mean(axis=0) + 1e-10)
        conics = np.linalg.solve(normal, chosen.sum(axis=1)[..., None])[..., 0]
        conics = conics[conics[:, :2].min(axis=1) > 0]
        centres = -conics[:, 2:] / (2 * conics[:, :2])
        level = 1 + (conics[:, :2] * centres**2).sum(axis=1, keepdims=True)
        radii = np.sqrt(level / conics[:, :2])
        shortest, longest = radii.min(axis=1), radii.max(axis=1)
        likely = (shortest >= MIN_SIDE / 2) & (longest <= _MAX_ASPECT * shortest)
        likely &= longest <= _REACH * hits.radius
        if not likely.any():
            return nothing
        centres, radii = centres[likely], radii[likely]
        x, y = (hits.points[:, i] - centres[:, i, None] for i in (0, 1))
        scaled = np.sqrt((x / radii[:, :1]) ** 2 + (y / radii[:, 1:]) ** 2)
        beyond = np.sqrt(x * x + y * y) * (1 - 1 / np.maximum(scaled, 1e-6))
        scores = hits.score(beyond)
        best = scores.argmax()
        chosen = terms[np.abs(beyond[best]) < 1.5 + hits.radius / 130][None]
    centre, radius = centres[best], radii[best]
    return float(scores[best]), hits.shape(centre - radius, centre + radius, True)
