"""BLEURT (Sellam et al. 2020) from bleurt-pytorch's checkpoints, with nothing but transformers."""

import json
from collections.abc import Sequence
from typing import Any

from speechgauge.models.checkpoints import WEIGHT_FILES, Checkpoint
from speechgauge.models.outputs import Output
from speechgauge.models.text.bleurt_pairs import Pair, pair_tokenizer
from speechgauge.models.text.running import by_length, padded
from speechgauge.models.text.weights import build, under
from speechgauge.models.torch_tools import loading
from speechgauge.models.weight_files import read_stored

OPTION = "bleurt_model"

# What shapes the network, with bleurt-pytorch's defaults.
_SHAPE = {
    "vocab_size": 30522,
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "hidden_act": "gelu",
    "max_position_embeddings": 512,
    "type_vocab_size": 2,
    "layer_norm_eps": 1e-12,
    "pad_token_id": 0,
}


class BleurtNetwork:
    def __init__(self, checkpoint: Checkpoint) -> None:
        with loading(checkpoint, OPTION):
            self._model = _load(checkpoint)
            positions = self._model.config.max_position_embeddings
            self._tokenize = pair_tokenizer(checkpoint.path, positions)

    def to(self, device: str, /) -> None:
        self._model.to(device)

    def score(self, texts: Sequence[tuple[str, str]], batch_size: int | None) -> list[Output]:
        """For each reference and prediction, the ``score`` and whether they were ``truncated``."""
        pairs = [self._tokenize(reference, prediction) for reference, prediction in texts]
        return by_length(self._score_batch, pairs, [len(pair.ids) for pair in pairs], batch_size)

    def _score_batch(self, pairs: Sequence[Pair]) -> list[Output]:
        ids, mask = padded([pair.ids for pair in pairs], 0, self._model.device)
        sides, _ = padded([pair.sides for pair in pairs], 0, self._model.device)
        scores = self._model(ids, attention_mask=mask, token_type_ids=sides).logits[:, 0].tolist()
        return [
            {"score": score, "truncated": pair.truncated}
            for score, pair in zip(scores, pairs, strict=True)
        ]


def _load(checkpoint: Checkpoint) -> Any:
    """The network is BERT or, where its embeddings are narrower than its layers, RemBERT."""
    import transformers

    stored = json.loads((checkpoint.path / "config.json").read_text(encoding="utf-8"))
    if stored.get("model_type") != "bleurt":
        raise ValueError(f"it is a {stored.get('model_type')} model, not one of bleurt-pytorch's")
    shape = {name: stored.get(name, default) for name, default in _SHAPE.items()}
    family = "RemBert" if stored.get("embedding_size") else "Bert"
    if family == "RemBert":
        shape["input_embedding_size"] = stored["embedding_size"]
    weights = {}
    for file in next(filter(None, ([*checkpoint.path.glob(kind)] for kind in WEIGHT_FILES))):
        for name, tensor in under("", read_stored(file)).items():
            name = name.replace("bleurt.", f"{family.lower()}.", 1)
            weights[name.replace("embedding_projection", "embedding_hidden_mapping_in")] = tensor
    config = getattr(transformers, f"{family}Config")(**shape, num_labels=1, use_cache=False)
    return build(getattr(transformers, f"{family}ForSequenceClassification"), config, weights)
