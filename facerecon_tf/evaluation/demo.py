"""The demo: bundled portraits redacted, reconstructed with no hint, and audited."""

import numpy as np

from facerecon_tf.evaluation.sheet import Sheet, rendered
from facerecon_tf.images import resize
from facerecon_tf.metrics import psnr
from facerecon_tf.networks.models import load_model
from facerecon_tf.obfuscation import Obfuscation
from facerecon_tf.photos.audit.checks import check_photo
from facerecon_tf.photos.box import Box
from facerecon_tf.photos.editing import obfuscate_region, with_regions_reconstructed
from facerecon_tf.photos.regions import Region, find_regions
from facerecon_tf.portraits import FACES, portrait_crops, portrait_photos
from facerecon_tf.recogniser import is_recogniser_installed

_REDACTIONS = {"astronaut": "pixelate:8", "grace_hopper": "box:61"}
_SIDE = 224  # twice a crop, or the paper's checkerboard would turn into moiré
_GAP, _CAPTION = 6, 26

Row = dict[str, np.ndarray]  # pictures by their captions


def draw_demo(model: str) -> np.ndarray:
    """An RGB picture with a row per portrait: original, redacted, reconstructed."""
    if trained_for := load_model(model).trained_for:
        rows = [_crop_row(crop, model, trained_for) for crop in portrait_crops().values()]
    else:
        rows = [_photo_row(name, photo, model) for name, photo in portrait_photos().items()]
    sheet = Sheet(3 * (_SIDE + _GAP) + _GAP, len(rows) * (_SIDE + _CAPTION) + _GAP)
    for row, panels in enumerate(rows):
        for column, (caption, picture) in enumerate(panels.items()):
            x, y = _GAP + column * (_SIDE + _GAP), row * (_SIDE + _CAPTION)
            sheet.text(caption, x + _SIDE / 2, y + _CAPTION * 0.6)
            sheet.picture(resize(picture, _SIDE, _SIDE), x, y + _CAPTION)
    return rendered(sheet.figure)


def _photo_row(name: str, photo: np.ndarray, model: str) -> Row:
    rows, columns = FACES[name]
    face = Box(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
    redacted = photo.copy()
    obfuscate_region(redacted, Region.given(face, Obfuscation.parse(_REDACTIONS[name])))
    estimate = with_regions_reconstructed(redacted, find_regions(redacted), model)
    caption = "estimate"
    if is_recogniser_installed():
        caption += f"; audit: {check_photo(photo, redacted)[0].faces[0].verdict}"
    shown = face.grown(face.width // 3).pixels
    return {"original": photo[shown], _REDACTIONS[name]: redacted[shown], caption: estimate[shown]}


def _crop_row(crop: np.ndarray, model: str, obfuscation: Obfuscation) -> Row:
    """The paper's networks take only their own obfuscation, on a crop."""
    hidden = obfuscation.apply(crop)
    [estimate] = load_model(model).reconstruct(hidden[None], obfuscation)
    return {
        "original": crop,
        f"{obfuscation}, {psnr(crop, hidden):.1f} dB": hidden,
        f"estimate, {psnr(crop, estimate):.1f} dB": estimate,
    }
