import copy
import random
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from experiments.update_docs import PAGES, TABLES, with_current_tables
from facerecon_tf import lfw, locations, obfuscate, reconstruct
from facerecon_tf.evaluation.report.charts import learning_curves, quality_against_strength
from facerecon_tf.evaluation.report.claims import claims
from facerecon_tf.evaluation.report.examples import portrait_examples
from facerecon_tf.evaluation.report.record_shape import is_whole
from facerecon_tf.evaluation.report.sources import Results
from facerecon_tf.evaluation.report.tables import machines
from facerecon_tf.experiments import paper_experiments
from facerecon_tf.faces import load_faces
from facerecon_tf.networks.names import BASELINES
from facerecon_tf.records import read_record, write_record

NAME = "pixelate8_combined"


def shows(figure, face):
    """Whether the figure holds the face, pixel for pixel, at twice its size."""
    sheet, face = np.asarray(Image.open(figure)), face.repeat(2, axis=0).repeat(2, axis=1)
    corners = np.argwhere((sheet == face[0, 0]).all(axis=-1))
    return any(np.array_equal(sheet[y : y + 224, x : x + 224], face) for y, x in corners)


def test_the_docs_tables_are_current():
    results = Results.read()
    texts = [page.read_text(encoding="utf-8") for page in PAGES]
    assert [with_current_tables(page, results) for page in PAGES] == texts, "run make report"
    assert all(table(results) in "".join(texts) for table in TABLES.values())


def test_the_docs_figures_show_every_record():
    results = Results.read()
    example = portrait_examples(results)[0]
    for run in paper_experiments():
        if (face := example.output(run)) is not None:
            figures = (locations.ROOT / f"docs/figures/figure{n}.png" for n in (3, 4, 5))
            assert any(shows(figure, face) for figure in figures), "run make report"


@pytest.mark.parametrize("run", [None, "blur6_perceptual", "pixelate12_perceptual"])
def test_the_legend_lists_perceptual_runs_only_if_there_is_one(run):
    results = Results.read()
    for name in [name for name in results.records if "perceptual" in name]:
        del results.records[name]
    if run:
        results.records[run] = results.records[NAME]
    legend = quality_against_strength(results).axes[1].get_legend()
    labels = [text.get_text() for text in legend.get_texts()]
    assert ("perceptual loss, here" in labels) == bool(run)
    assert "perceptual loss, published" in labels


def test_needs_neither_tensorflow_nor_lfw(tmp_path, portraits):
    program = (
        "import sys; sys.modules['tensorflow'] = None\n"
        "from facerecon_tf import lfw; lfw.download = None\n"
        "from facerecon_tf.cli.main import main; main()"
    )
    subprocess.run([sys.executable, "-c", program, "report", "--output", tmp_path], check=True)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    psnr = read_record(locations.shipped_record(NAME))["validation"]["psnr"]
    assert f"| 23.18 / 0.580 | {psnr:.2f} / " in page and f"| {psnr - 23.18:+.2f} / " in page
    figures = sorted(tmp_path.glob("*.png"))
    assert len(figures) == 7 and all(f"]({figure.name})" in page for figure in figures)
    for face in portraits:
        assert shows(tmp_path / "figure5.png", obfuscate(face, "pixelate:16"))


def test_shows_a_users_own_run_on_their_faces(tmp_path, crops_dir, facerecon, refusal, monkeypatch):
    run = locations.runs_dir() / "any name"
    assert "no full run" in refusal(1, "report", "--runs", run.parent)
    record = read_record(locations.shipped_record(NAME))
    record["experiment"], record["validation"]["psnr"] = "pixelate8_pixel", 12.34
    write_record(run / locations.RECORD, record)
    (run / locations.WEIGHTS).write_bytes(locations.shipped_weights(NAME).read_bytes())
    assert "not the original LFW" in refusal(1, "report", "--data_dir", crops_dir)
    monkeypatch.setattr(lfw, "DIGEST", load_faces(crops_dir).digest())
    assert facerecon("report", "--data_dir", crops_dir, "--output", tmp_path)[0] == 0
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "own runs: pixelate8_pixel" in page and "| 23.52 / 0.585 | 12.34 / " in page
    for split in "train", "validation":
        hidden = obfuscate(load_faces(crops_dir).splits[split].crops[0], "pixelate:8")
        assert shows(tmp_path / "figure3.png", reconstruct(hidden, "pixelate:8", NAME))


def test_a_damaged_or_doubled_record_is_named(tmp_path, refusal):
    whole = Results.read().records[NAME]
    for record in {}, whole | {"stages": None}, whole | {"stages": [{"first_step": 1}]}:
        write_record(tmp_path / "a" / locations.RECORD, record)
        assert "damaged" in refusal(1, "report", "--runs", tmp_path / "a")
    for name in "a", "b":
        write_record(tmp_path / name / locations.RECORD, whole)
    assert f"both runs of {NAME}" in refusal(1, "report", "--runs", tmp_path)


@pytest.mark.parametrize("name", [NAME, "compact"])
def test_a_record_with_any_field_damaged_is_refused_or_does_not_matter(name):
    def fields(node):
        keys = node if isinstance(node, dict) else [0] if isinstance(node, list) else []
        for key in list(keys):
            yield node, key
            yield from fields(node[key])

    def report():
        faces = [x.truth.tobytes() for x in portrait_examples(results)]
        return faces, [table(results) for table in TABLES.values()]

    results = Results.read()
    record, before = results.records[name], report()
    assert all(is_whole(x) for key, x in results.records.items() if key not in BASELINES)
    chance = random.Random(0)
    for node, key in chance.sample(list(fields(record)), 100):
        kept, node[key] = node[key], chance.choice([None, [], {}])
        assert not is_whole(record) or report() == before, key
        node[key] = kept


def test_each_term_of_the_loss_has_its_own_axes():
    records = {name: Results.read().records[name] for name in ("pixelate8_pixel", NAME)}
    drawn = {
        axes.get_ylabel(): {line.get_label(): list(line.get_ydata()) for line in axes.lines}
        for axes in learning_curves(Results(records, {}, [])).axes
        if axes.get_visible()
    }
    curves = {name: record["curves"]["train"] for name, record in records.items()}
    assert drawn["training pixel loss"] == {name: x["pixel"] for name, x in curves.items()}
    assert drawn["training perceptual loss"] == {NAME: curves[NAME]["perceptual"]}


def test_no_legend_covers_a_curve_or_a_title_with_every_experiment_run():
    record = Results.read().records[NAME]
    figure = learning_curves(Results({x.name: record for x in paper_experiments()}, {}, []))
    figure.draw_without_rendering()
    legends = [axes.get_legend() for axes in figure.axes if axes.get_legend()]
    assert sum(len(legend.texts) for legend in legends) == 12
    parts = [*legends, *figure.axes, *(axes.title for axes in figure.axes if axes.get_title())]
    boxes = [part.get_window_extent() for part in parts if part.get_visible()]
    assert [box.count_overlaps(boxes) for box in boxes[:2]] == [1, 1]  # only itself


def test_a_run_that_moved_is_listed_under_each_machine():
    def run(*stages):
        keys = "first_step", "hardware", "precision"
        return {"steps": 2000, "stages": [dict(zip(keys, x, strict=True)) for x in stages]}

    records = {
        "resumed": run((1, "old", "float32"), (9, "old", "float32")),
        "moved": run((1, "old", "float32"), (9, "old", "float32"), (1001, "new", "mixed_bfloat16")),
        "linear": {},
    }
    records["moved"]["stages"][-1]["replicas"] = 4
    assert machines(Results(records, {}, [])).splitlines()[2:] == [
        "| old | float32 | `resumed`, `moved` (steps 1 to 1,000) |",
        "| new; 4 replicas | bfloat16 | `moved` (steps 1,001 to 2,000) |",
    ]


@pytest.mark.parametrize(("sign", "verdict"), [(1, "yes"), (-1, "no")])
def test_each_claim_follows_the_numbers(sign, verdict):
    """Made-up records in which the paper is right throughout, or wrong."""
    template, records = read_record(locations.shipped_record(NAME)), {}
    for run in paper_experiments():
        records[run.name] = record = copy.deepcopy(template)
        lead = sign * ({"pixel": 0, "combined": 0.1, "perceptual": -3}[run.loss])
        lead += sign * ("blur" in run.name) - (sign < 0) * (run.loss == "combined")
        for scores in record["validation"], record["validation"]["unseen"]:
            scores["psnr"], scores["ssim_paper"] = 25 + lead, 0.5 + lead / 20
        record["train"]["psnr"] = 25 + lead + 1 - sign / 2
        is_perceptual, matches = run.loss == "perceptual", record["recognition"]
        matches["threshold"] += sign * is_perceptual / 10
        matches["match_rate"] = matches["input"]["match_rate"] + sign / 8
        record["checkerboard"]["output"] = 10 + 6 * sign * is_perceptual - 4 * (sign > 0)
        record["per_face"]["checkerboard"] = [5 - sign * run.rho] * 3
    rows = claims(Results(records, {}, [])).splitlines()[2:]
    assert len(rows) == 27 and all(row.endswith(f"| {verdict} |") for row in rows), rows
