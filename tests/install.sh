#!/usr/bin/env bash
# Installs the last commit's wheel, then its git URL, into a new environment, and uses each
# away from the checkout. That environment is made in the folder named, if one is, and is then kept.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python$(cat "$project/.python-version")}" -m venv "${1:-$scratch/venv}"
venv=$(cd "${1:-$scratch/venv}" && pwd)
cd "$scratch"
unset PYTHONPATH FACERECON_CACHE

python() { "$venv/bin/python" "$@"; }
installed_files() { find "$venv" -path '*/facerecon_tf/*' -type f ! -name '*.pyc' | sort; }
facerecon() {
    HOME=$scratch/home XDG_CACHE_HOME=$scratch/cache XDG_DATA_HOME=$scratch/data \
        "$venv/bin/facerecon" "$@"
}

use() {
    local before
    before=$(installed_files)
    rm -rf faces out.png report cache data home
    python -c '
from pathlib import Path
from facerecon_tf.images import Picture, write_picture
from facerecon_tf.portraits import portrait_crops
for i, crop in enumerate([*portrait_crops().values()] * 2):
    write_picture(Path(f"faces/{i}.png"), Picture(crop))'
    facerecon list | grep -E '^compact .* yes$'
    facerecon obfuscate faces/0.png --obfuscation pixelate:8 --output hidden.png
    facerecon reconstruct hidden.png --output out.png
    facerecon report
    facerecon train --experiment blur4_pixel --steps 2 --batch_size 2 --data_dir faces
    test -s out.png
    test -s report/figure3.png
    find . -path '*/facerecon-tf/runs/*/weights.npz' | grep .
    test "$(installed_files)" = "$before"
}

git clone --quiet "$project" clone
python -m pip wheel --quiet --no-deps --wheel-dir dist ./clone
python -m pip install --quiet dist/*.whl
use
python -m pip uninstall --quiet --yes facerecon-tf
python -m pip install --quiet "git+file://$project"
use
python -m pip uninstall --quiet --yes facerecon-tf
echo "The wheel and the git URL both work."
