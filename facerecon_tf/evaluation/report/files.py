"""A report as a folder: one Markdown page and its figures."""

from pathlib import Path

from facerecon_tf.evaluation.report import tables
from facerecon_tf.evaluation.report.charts import learning_curves, quality_against_strength
from facerecon_tf.evaluation.report.claims import claims
from facerecon_tf.evaluation.report.examples import Example
from facerecon_tf.evaluation.report.figures import paper_figures
from facerecon_tf.evaluation.report.sources import Results
from facerecon_tf.evaluation.sheet import rendered
from facerecon_tf.files import atomic_write
from facerecon_tf.images import Picture, write_picture

_SECTIONS = {
    "Beside the paper": tables.reproduction,
    "The paper's claims": claims,
    "All splits": tables.splits,
    "Recognition and artefacts": tables.recognition,
    "The compact model": tables.compact,
    "Hardware": tables.machines,
}


def write_report(folder: Path, results: Results, examples: list[Example]) -> Path:
    parts = ["# Reconstructing Obfuscated Human Faces: the reproduction"]
    parts.append("Scores are PSNR in dB / SSIM as the paper computes it.")
    if results.own:
        parts.append(f"From your own runs: {', '.join(results.own)}. The rest is as shipped.")
    parts += [f"## {title}\n\n{table(results)}" for title, table in _SECTIONS.items()]
    parts.append("## Figures")
    parts += [f"![{path.stem}]({path.name})" for path in write_figures(folder, results, examples)]
    with atomic_write(page := folder / "report.md") as file:
        file.write(("\n\n".join(parts) + "\n").encode())
    return page


def write_figures(folder: Path, results: Results, examples: list[Example]) -> list[Path]:
    figures = paper_figures(results, examples) | {
        "learning_curves": learning_curves(results),
        "strength": quality_against_strength(results),
    }
    paths = [folder / f"{name}.png" for name in figures]
    for path, figure in zip(paths, figures.values(), strict=True):
        write_picture(path, Picture(rendered(figure)))
    return paths
