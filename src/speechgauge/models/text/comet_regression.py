"""COMET's regression model on XLM-R (Rei et al. 2020), with nothing but transformers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from speechgauge.models.checkpoints import Checkpoint
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import loading
from speechgauge.models.text.comet_files import OPTION, CometFiles
from speechgauge.models.text.running import by_length, padded
from speechgauge.models.weights import build, under

# unbabel-comet's values for what a checkpoint does not say.
_DEFAULTS = {
    "encoder_model": "XLM-RoBERTa",
    "layer": "mix",
    "layer_transformation": "softmax",
    "layer_norm": True,
    "pool": "avg",
    "activations": "Tanh",
    "final_activation": None,
}
# unbabel-comet reads this many tokens fewer than the encoder has positions: 510 of 514.
_UNUSED_POSITIONS = 4


def is_regression(files: CometFiles) -> bool:
    encoder = {**_DEFAULTS, **files.settings}["encoder_model"]
    return files.architecture == "regression_metric" and encoder == "XLM-RoBERTa"


class Regression:
    def __init__(self, files: CometFiles, encoder: Checkpoint) -> None:
        with loading(files.checkpoint, OPTION):
            from transformers import XLMRobertaConfig, XLMRobertaModel

            weights, settings = files.read()
            self._settings = settings = {**_DEFAULTS, **settings}
            if settings["pool"] not in ("avg", "max", "cls", "default"):
                raise ValueError(f"its pooling, {settings['pool']}, is unknown")
            config = XLMRobertaConfig.from_pretrained(encoder.path)
            own = under("encoder.model.", weights)
            self._encoder = build(XLMRobertaModel, own, config=config, add_pooling_layer=False)
            self._shares = _layer_shares(weights, settings, config.num_hidden_layers + 1)
            self._head = _head(under("estimator.ff.", weights), settings, config.hidden_size)
            self._tokenizer = _tokenizer(encoder)
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(config.max_position_embeddings - _UNUSED_POSITIONS)
            if self._tokenizer.get_vocab_size() > config.vocab_size:
                raise ValueError("its tokenizer has more tokens than its encoder")

    def to(self, device: str, /) -> None:
        self._encoder.to(device)
        self._head.to(device)

    def embed(self, texts: Sequence[str], batch_size: int | None) -> list[Output]:
        encodings = [self._tokenizer.encode(text) for text in texts]
        ids = [encoding.ids for encoding in encodings]
        vectors = by_length(self._embed_batch, ids, [*map(len, ids)], batch_size)
        return [
            {"vector": vector, "truncated": bool(encoding.overflowing)}
            for vector, encoding in zip(vectors, encodings, strict=True)
        ]

    def estimate(self, triples: Sequence[Sequence[Output]]) -> list[float]:
        """Scores, from each item's embedded source, prediction and reference."""
        import torch

        vectors = np.array([[output["vector"] for output in triple] for triple in triples])
        source, output, reference = torch.tensor(vectors, device=self._encoder.device).unbind(1)
        features = [output, reference]
        for other in (reference, source):
            features += [output * other, (output - other).abs()]
        with torch.inference_mode():
            return self._head(torch.cat(features, dim=1))[:, 0].tolist()

    def _embed_batch(self, sequences: Sequence[Sequence[int]]) -> list[Any]:
        pad, pool = self._encoder.config.pad_token_id, self._settings["pool"]
        ids, mask = padded(sequences, pad, self._encoder.device)
        layers = self._encoder(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        if self._settings["layer_norm"] and self._settings["layer"] == "mix":
            mixed: Any = sum(share * _standardise(layers[at], mask) for at, share in self._shares)
        else:
            mixed = sum(share * layers[at] for at, share in self._shares)
        padding = (ids == pad)[..., None]
        if pool == "avg":
            pooled = mixed.masked_fill(padding, 0).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        elif pool == "max":
            pooled = mixed.masked_fill(padding, -np.inf).amax(dim=1)
        else:
            pooled = (mixed if pool == "cls" else layers[-1])[:, 0]
        # A copy, as a view would keep every token's vector alive.
        return list(pooled.float().cpu().numpy().copy())


def sparsemax(logits: Any) -> Any:
    """The nearest point of the probability simplex (Martins and Astudillo 2016)."""
    ranked = np.sort(logits)[::-1]
    thresholds = (ranked.cumsum() - 1) / np.arange(1, len(ranked) + 1)
    return np.maximum(logits - thresholds[ranked > thresholds][-1], 0)


def _layer_shares(
    weights: Mapping[str, Any], settings: Mapping[str, Any], layers: int
) -> list[tuple[int, float]]:
    """The layers that make a token's vector, each with its factor."""
    if settings["layer"] != "mix":
        if settings["layer"] not in range(layers):
            raise ValueError(f"its encoder has no layer {settings['layer']}")
        return [(settings["layer"], 1.0)]
    mix = under("layerwise_attention.", weights)
    names = [f"scalar_parameters.{at}" for at in range(layers)]
    if not {"gamma", *names} <= mix.keys():
        raise ValueError("it lacks the weights that mix its layers")
    logits = np.array([mix[name].item() for name in names])
    if settings["layer_transformation"] == "sparsemax":
        shares = sparsemax(logits)
    else:
        shares = np.exp(logits - np.logaddexp.reduce(logits))
    return [(at, mix["gamma"].item() * float(share)) for at, share in enumerate(shares) if share]


def _standardise(layer: Any, mask: Any) -> Any:
    """To mean 0 and variance 1 over all of a sentence's numbers, padding apart."""
    weights = (mask / (mask.sum(dim=1, keepdim=True) * layer.shape[-1]))[..., None]
    centred = layer - (layer * weights).sum(dim=(1, 2), keepdim=True)
    return centred / ((centred.square() * weights).sum(dim=(1, 2), keepdim=True) + 1e-12).sqrt()


def _head(weights: Mapping[str, Any], settings: Mapping[str, Any], width: int) -> Any:
    """Each hidden layer takes three places in the stored network: linear, activation, dropout."""
    from torch import nn

    layers: list[Any] = []
    width *= 6
    while (weight := weights.get(f"{len(layers)}.weight")) is not None:
        linear = nn.Linear(width, len(weight), device="meta")
        layers += [linear, getattr(nn, settings["activations"].title())(), nn.Identity()]
        width = len(weight)
    final = settings["final_activation"]
    head = nn.Sequential(*layers[:-2], getattr(nn, final.title())() if final else nn.Identity())
    if width != 1 or head.state_dict().keys() != weights.keys():
        raise ValueError("it lacks weights of the estimator")
    head.load_state_dict(weights, assign=True)
    return head.eval()


def _tokenizer(encoder: Checkpoint) -> Any:
    """The stored tokenizer as it is: transformers 5 rebuilds one, with other rules for spaces."""
    from tokenizers import Tokenizer

    if (stored := encoder.path / "tokenizer.json").is_file():
        return Tokenizer.from_file(str(stored))
    if not any(encoder.path.glob("sentencepiece*.model")):
        raise ValueError("its encoder's folder has no tokenizer")
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(encoder.path, trust_remote_code=False).backend_tokenizer
