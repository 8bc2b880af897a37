"""Score a model on a split."""

import json

from absl import flags

from facerecon_tf.cli import shared_flags
from facerecon_tf.cli.tables import print_recognition, print_scores
from facerecon_tf.hardware import prefer_onednn
from facerecon_tf.networks.names import obfuscation_needed, weights_path
from facerecon_tf.obfuscation import Obfuscation

USAGE = "--model M [flags]"


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define(values, "model", "obfuscation", "data_dir")
    splits = ["train", "validation", "test"]
    flags.DEFINE_enum("split", "validation", splits, "which faces", flag_values=values)
    flags.DEFINE_integer("limit", None, "score only the first N faces", 1, flag_values=values)
    flags.DEFINE_bool(
        "recognition", False, "also measure the match rate, on up to 500 faces", flag_values=values
    )
    shared_flags.define(values, "json")


def run(values: flags.FlagValues) -> None:
    shared_flags.require(values, "model")
    asked_for = Obfuscation.parse(values.obfuscation) if values.obfuscation else None
    shared_flags.require_obfuscation_for(values.model, asked_for)
    weights_path(values.model)

    prefer_onednn()
    from facerecon_tf.evaluation.recognition import recognition
    from facerecon_tf.evaluation.scores import evaluate
    from facerecon_tf.faces import load_faces
    from facerecon_tf.networks.models import load_model
    from facerecon_tf.recogniser import Recogniser

    recogniser = Recogniser() if values.recognition else None
    model = load_model(values.model)
    obfuscation = asked_for or model.trained_for
    if obfuscation is None:
        raise obfuscation_needed(values.model)
    split = load_faces(values.data_dir).splits[values.split].first(values.limit)
    scores = evaluate(model, obfuscation, split)
    if recogniser:
        scores["recognition"] = recognition(recogniser, model, obfuscation, split)

    if values.json:
        subject = {"model": values.model, "obfuscation": str(obfuscation), "split": values.split}
        print(json.dumps({**subject, **scores}, indent=2))
        return
    print(f"{values.model} on {obfuscation}, {values.split} split")
    print_scores(scores)
    if recogniser:
        print_recognition(scores["recognition"])
