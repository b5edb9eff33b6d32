"""Runs in the second environment: unbabel-comet and bleurt-pytorch write checkpoints and score.

Usage: upstream_side.py FOLDER. It reads FOLDER/items.json and writes FOLDER/scores.json.
"""

import json
import sys
from pathlib import Path

import pytorch_lightning
import torch
import transformers
import yaml
from bleurt_pytorch import BleurtConfig, BleurtForSequenceClassification, BleurtTokenizer
from bleurt_pytorch.bleurt.tokenization_bleurt_fast import BleurtTokenizerFast
from bleurt_pytorch.bleurt.tokenization_bleurt_sp import BleurtSPTokenizer
from comet import load_from_checkpoint
from comet.models import str2model

import speechgauge
from support import text_checkpoints as checkpoints

REGRESSIONS = {
    "sparsemax": {"layer_transformation": "sparsemax", "layer_norm": False},
    "softmax_normalised": {"layer_transformation": "softmax", "layer_norm": True},
    "patched_max": {"layer_transformation": "sparsemax_patch", "pool": "max"},
    "one_layer": {"layer": 2, "pool": "cls", "activations": "Sigmoid", "final_activation": "Tanh"},
}
OTHERS = {
    "kiwi": ("unified_metric", {"input_segments": ["mt", "src"]}),
    "xcomet": ("xcomet_metric", {"encoder_model": "XLM-RoBERTa", "word_layer": 2}),
    "referenceless": ("referenceless_regression_metric", {}),
}


def randomise(model):
    for name, value in model.named_parameters():
        value.data = checkpoints.drawn(name, value.shape)
    return model.eval()


def write_encoder(folder):
    """XLM-R's own tokenizer and positions, on a narrow network."""
    source = "FacebookAI/xlm-roberta-base"
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    shape = {**checkpoints.SHAPE, "max_position_embeddings": 514}
    transformers.AutoConfig.from_pretrained(source, **shape).save_pretrained(folder)


def write_comet(folder, architecture, settings):
    model = str2model[architecture](
        pretrained_model=str(folder.parent / "encoder"),
        load_pretrained_weights=False,
        hidden_sizes=[12, 8],
        **settings,
    )
    trainer = pytorch_lightning.Trainer(accelerator="cpu", logger=False)
    trainer.strategy.connect(randomise(model))
    trainer.save_checkpoint(folder / "checkpoints/model.ckpt")
    stored = {**model.hparams, "class_identifier": architecture}
    (folder / "hparams.yaml").write_text(yaml.safe_dump(stored))


def comet_scores(folder, items):
    names = {"sources": "src", "predictions": "mt", "references": "ref"}
    rows = zip(*items.values(), strict=True)
    samples = [dict(zip(map(names.get, items), row, strict=True)) for row in rows]
    model = load_from_checkpoint(folder / "checkpoints/model.ckpt")
    return model.predict(samples, batch_size=4, gpus=0, progress_bar=False).scores


def write_bleurt(folder, lines, narrow):
    folder.mkdir()
    if narrow:
        pieces = checkpoints.sentencepiece_model(lines, vocab_size=900, hard_vocab_limit=False)
        (folder / "trained.model").write_bytes(pieces)
        tokenizer = BleurtSPTokenizer(str(folder / "trained.model"))
    else:
        source = "google-bert/bert-base-uncased"
        tokenizer = BleurtTokenizerFast.from_pretrained(source)
    tokenizer.save_pretrained(folder)
    shape = {**checkpoints.SHAPE, "max_position_embeddings": 512}
    config = BleurtConfig(vocab_size=len(tokenizer), embedding_size=8 if narrow else None, **shape)
    model = randomise(BleurtForSequenceClassification(config))
    model.save_pretrained(folder, safe_serialization=not narrow)


def bleurt_scores(folder, items):
    model = BleurtForSequenceClassification.from_pretrained(folder).eval()
    inputs = BleurtTokenizer.from_pretrained(folder)(
        items["references"],
        items["predictions"],
        padding="longest",
        truncation=True,
        max_length=model.config.max_position_embeddings,
        return_tensors="pt",
    )
    with torch.no_grad():
        return model(**inputs).logits.flatten().tolist()


def main(folder):
    items = json.loads((folder / "items.json").read_text())
    free = {name: cells for name, cells in items.items() if name != "references"}
    scores = {}
    write_encoder(folder / "encoder")
    for name, settings in REGRESSIONS.items():
        write_comet(folder / name, "regression_metric", settings)
        scores[name] = comet_scores(folder / name, items)
    for name, (architecture, settings) in OTHERS.items():
        write_comet(folder / name, architecture, settings)
    for name, label, given in (
        *((name, name, items) for name in OTHERS),
        ("xcomet", "xcomet_free", free),
        ("kiwi", "kiwi_free", free),
    ):
        scores[label] = comet_scores(folder / name, given)
        module = speechgauge.load("comet", comet_model=folder / name, per_item=True, cache=False)
        scores[f"ours_{label}"] = module.compute(**given, truncate=True)
    module = speechgauge.load("comet", comet_model=folder / "sparsemax", per_item=True, cache=False)
    scores["ours_sparsemax"] = module.compute(**items, truncate=True)

    lines = [text[:300] for cells in items.values() for text in cells]
    for name, narrow in (("bleurt_20", True), ("bleurt_base", False)):
        write_bleurt(folder / name, lines, narrow)
        scores[name] = bleurt_scores(folder / name, items)

    scores["tiny_comet"] = comet_scores(folder / "tiny_comet", checkpoints.ITEMS)
    scores["tiny_bleurt"] = bleurt_scores(folder / "tiny_bleurt", checkpoints.ITEMS)
    (folder / "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
