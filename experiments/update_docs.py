"""Redraws the figures in docs/figures, and rewrites each marked table, from the shipped records."""

import re
from pathlib import Path

from facerecon_tf import locations
from facerecon_tf.evaluation.report import tables
from facerecon_tf.evaluation.report.claims import claims
from facerecon_tf.evaluation.report.examples import portrait_examples
from facerecon_tf.evaluation.report.files import write_figures
from facerecon_tf.evaluation.report.sources import Results
from facerecon_tf.files import write_together

PAGES = (locations.ROOT / "README.md", locations.ROOT / "docs" / "results.md")
TABLES = {
    table.__name__: table
    for table in (
        tables.headline, tables.compact_headline, tables.reproduction, claims, tables.splits,
        tables.recognition, tables.compact, tables.machines,
    )
}  # fmt: skip

_MARKED = re.compile(r"(<!-- make report: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_current_tables(page: Path, results: Results) -> str:
    return _MARKED.sub(
        lambda found: f"{found[1]}{TABLES[found[2]](results)}\n{found[3]}",
        page.read_text(encoding="utf-8"),
    )


def main() -> None:
    results = Results.read()
    write_together({page: with_current_tables(page, results).encode() for page in PAGES})
    figures = write_figures(locations.ROOT / "docs/figures", results, portrait_examples(results))
    print(*PAGES, *figures, sep="\n")


if __name__ == "__main__":
    main()
