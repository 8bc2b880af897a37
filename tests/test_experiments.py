import subprocess

import pytest

from facerecon_tf import UsageError, locations
from facerecon_tf.experiments import (
    all_experiments,
    find_experiment,
    paper_experiments,
    published_scores,
)


def test_twelve_rows_that_match_their_names_and_have_published_scores():
    experiments = paper_experiments()
    assert len(experiments) == 12
    for x in experiments:
        half = {1: "", 0.5: "_half"}[x.rho]
        assert x.name == f"{x.obfuscation.replace(':', '')}_{x.loss}{half}"
        assert (x.steps, x.batch_size, x.learning_rate) == (15_000, 8, 1e-3)
        assert published_scores(x.name).keys() == {"psnr", "ssim_paper"}
    assert published_scores("pixelate8_combined") == {"psnr": 23.18, "ssim_paper": 0.580}
    assert published_scores("pixelate8_combined", "test") is None


def test_each_row_has_a_make_target():
    for experiment in all_experiments():
        command = ["make", "-n", experiment.name, "STEPS=7", "DATA_DIR=my faces", "VGG_WEIGHTS=v"]
        recipe = subprocess.check_output(command, cwd=locations.ROOT, text=True)
        flags = '--data_dir "my faces" --vgg_weights "v" --steps 7'
        assert f"train --experiment {experiment.name} {flags}" in recipe


def test_repeating_a_rows_own_value_is_no_override():
    row = find_experiment("blur4_combined")
    assert row.with_overrides(obfuscation="blur:4.0", steps=15_000, seed=None).overrides() == {}
    assert row.with_overrides(rho=0.0, seed=3).overrides() == {"rho": 0, "seed": 3}


@pytest.mark.parametrize(
    "override",
    [{"steps": 0}, {"batch_size": -1}, {"learning_rate": float("nan")}, {"seed": -1},
     {"rho": 0.5}, {"vgg_layer": "block1_conv1"}, {"width": 32}, {"loss": "log_pixel"}],
)  # fmt: skip
def test_impossible_or_idle_overrides_are_refused(override):
    with pytest.raises(UsageError, match=f"--{next(iter(override))}"):
        find_experiment("blur4_pixel").with_overrides(**override)


@pytest.mark.parametrize(
    "override", [{"obfuscation": "blur:4"}, {"loss": "perceptual"}, {"paper_share": 2}]
)
def test_compact_refuses_what_it_cannot_use(override):
    with pytest.raises(UsageError, match=f"--{next(iter(override))}"):
        find_experiment("compact").with_overrides(**override)
