"""The audit as one HTML page that needs no other file."""

import base64
import io
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from facerecon_tf.files import atomic_write
from facerecon_tf.photos.audit.checks import Views
from facerecon_tf.photos.audit.verdicts import FaceAudit, PhotoAudit, summary

_PHOTO_SIDE = 900

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Redaction audit (holds the originals)</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66em; margin: 0 auto; padding: 1em; }
h2 { font-size: 1.15em; overflow-wrap: anywhere; border-top: 1px solid #bbb; padding-top: 1em; }
.warning { background: #a4161a; color: white; padding: 0.8em 1em; }
.columns, .views { display: flex; flex-wrap: wrap; gap: 0.5em 1.5em; align-items: flex-start; }
.views { gap: 0.4em; }
.faces { flex: 1 1 20em; }
.faces p { margin: 0 0 0.3em; overflow-wrap: anywhere; }
.photo { position: relative; flex: 0 1 30em; }
.photo img { display: block; width: 100%; }
.photo span { position: absolute; outline: 2px solid #ffd60a; box-shadow: 0 0 0 3px black; }
.photo b { position: absolute; background: #ffd60a; color: black; padding: 0 0.3em; }
figure { margin: 0 0 1em; }
figcaption, small { color: #555; font-size: 0.85em; }
.fails { color: #a4161a; }
</style>
<p class="warning"><b>Do not share this page.</b> It holds the original, unredacted photos.</p>
<h1>Redaction audit</h1>
"""
_ADVICE = """<p>Only the outlined faces were looked at: look for any that has no outline.
A reconstruction is an estimate, never evidence of who someone is.
A face that was not recovered is not proven safe, since stronger methods may exist.</p>
<p><b>What to do instead:</b> cover the whole head, with its hair and ears, with a solid fill, and
export a new file without metadata.</p>
"""


class Page:
    def __init__(self, sections: IO[bytes]) -> None:
        self._sections = sections

    def add(
        self, photo: PhotoAudit, original: np.ndarray | None, views: Sequence[Views | None]
    ) -> None:
        outcome = "passed" if photo.passed else '<span class="fails">does not pass</span>'
        parts = [f"<h2><bdi>{escape(str(photo.redacted))}</bdi>: {outcome}</h2>"]
        parts += [f'<p class="fails">{escape(problem)}</p>' for problem in photo.problems]
        if original is not None:
            faces = map(_face, range(1, len(views) + 1), photo.faces, views, strict=True)
            parts += ['<div class="columns">', _outlined(original, photo.faces)]
            parts += ['<div class="faces">', *faces, "</div></div>\n"]
        self._sections.write("\n".join(parts).encode(errors="replace"))


def page_path(output: Path) -> Path:
    return output if output.suffix.lower() in (".html", ".htm") else output / "audit.html"


@contextmanager
def writing_page(path: Path, photos: list[PhotoAudit]) -> Iterator[Page]:
    """`photos` is summed up at the top, once it is complete."""
    with atomic_write(path) as file, tempfile.TemporaryFile(dir=path.parent) as sections:
        yield Page(sections)
        file.write(f"{_HEAD}<p><b>{summary(photos)}</b></p>\n{_ADVICE}".encode())
        sections.seek(0)
        shutil.copyfileobj(sections, file)


def _outlined(original: np.ndarray, faces: list[FaceAudit]) -> str:
    outlines = []
    for number, face in enumerate(faces, 1):
        x, y, width, height = 100 * np.divide(face.box, original.shape[1::-1] * 2)
        place = f"left:{x:.2f}%;top:{y:.2f}%;width:{width:.2f}%;height:{height:.2f}%"
        outlines.append(f'<span style="{place}"><b>{number}</b></span>')
    return f'<div class="photo">{_picture(original, "the original")}{"".join(outlines)}</div>'


def _face(number: int, face: FaceAudit, views: Views | None) -> str:
    style = "" if face.verdict == "not_recovered" else ' class="fails"'
    operator = f" <small>{escape(face.obfuscation)}</small>" if face.obfuscation else ""
    figures = [
        f"<figure>{_picture(view, name)}<figcaption>{name}</figcaption></figure>"
        for name, view in zip(Views._fields, views or (), strict=False)
        if view is not None
    ]
    return (
        f"<p>{number}. <b{style}>{face.verdict}</b>: {escape(face.explanation)}{operator}</p>"
        f'<div class="views">{"".join(figures)}</div>'
    )


def _picture(rgb: np.ndarray, description: str) -> str:
    image, file = Image.fromarray(rgb), io.BytesIO()
    image.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
    image.save(file, "JPEG", quality=90)
    data = base64.b64encode(file.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/jpeg;base64,{data}">'
