"""BLEURT (Sellam et al. 2020) from bleurt-pytorch's checkpoints, with no need of that package."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from speechgauge.core.errors import needs
from speechgauge.models.checkpoints import WEIGHT_FILES, Checkpoint
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import loading
from speechgauge.models.text.running import by_length, padded
from speechgauge.models.weights import build, read_stored, under

_SPECIAL_TOKENS = ("[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]")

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


class Pair(NamedTuple):
    ids: list[int]
    sides: list[int]
    truncated: bool


class PairTokenizer(Protocol):
    def __call__(self, reference: str, prediction: str) -> Pair: ...


def pair_tokenizer(folder: Path, positions: int) -> PairTokenizer:
    """BLEURT-20 and its distilled forms use SentencePiece; the first BLEURTs use WordPiece."""
    settings = _read_json(folder / "tokenizer_config.json")
    limit = int(min(positions, settings.get("model_max_length") or positions))
    if (folder / "spm.model").is_file():
        return _SentencePiece(folder, settings, limit)
    if (folder / "vocab.txt").is_file() or (folder / "tokenizer.json").is_file():
        return _WordPiece(folder, limit)
    raise ValueError("it has no tokenizer: none of spm.model, vocab.txt and tokenizer.json")


class _SentencePiece:
    def __init__(self, folder: Path, settings: dict[str, Any], limit: int) -> None:
        with needs("speech", "sentencepiece"):
            import sentencepiece
        self._pieces = sentencepiece.SentencePieceProcessor()
        self._pieces.LoadFromSerializedProto((folder / "spm.model").read_bytes())
        self._lower = bool(settings.get("do_lower_case"))
        self._room = limit - 3
        named = {**_read_json(folder / "special_tokens_map.json"), **settings}
        start, end = (
            _content(named.get("cls_token", "[CLS]")),
            _content(named.get("sep_token", "[SEP]")),
        )
        added = settings.get("added_tokens_decoder", {})
        self._special: dict[str, int] = {
            **{
                token: number
                for token in (*_SPECIAL_TOKENS, start, end)
                if self._pieces.id_to_piece(number := self._pieces.piece_to_id(token)) == token
            },
            **_read_json(folder / "added_tokens.json"),
            **{_content(token): int(number) for number, token in added.items()},
        }
        if not {start, end} <= self._special.keys():
            raise ValueError(f"its tokenizer lacks {start} or {end}")
        self._start, self._end = self._special[start], self._special[end]
        self._marks = re.compile(f"({'|'.join(map(re.escape, self._special))})")

    def __call__(self, reference: str, prediction: str) -> Pair:
        first, second = self._encode(reference), self._encode(prediction)
        truncated = len(first) + len(second) > self._room
        # The longer side gives way first; when both must, the reference keeps the odd token.
        first = first[: max(self._room - len(second), (self._room + 1) // 2)]
        second = second[: self._room - len(first)]
        ids = [self._start, *first, self._end, *second, self._end]
        return Pair(ids, [0] * (len(first) + 2) + [1] * (len(second) + 1), truncated)

    def _encode(self, text: str) -> list[int]:
        ids = []
        for part in self._marks.split(text):
            if part in self._special:
                ids.append(self._special[part])
            else:
                ids += self._pieces.encode(part.lower() if self._lower else part)
        return ids


class _WordPiece:
    def __init__(self, folder: Path, limit: int) -> None:
        from transformers import BertTokenizerFast

        self._tokenizer = BertTokenizerFast.from_pretrained(folder).backend_tokenizer
        self._tokenizer.no_padding()
        self._limit = limit

    def __call__(self, reference: str, prediction: str) -> Pair:
        self._tokenizer.no_truncation()
        encoding = self._tokenizer.encode(reference, prediction)
        if truncated := len(encoding) > self._limit:
            self._tokenizer.enable_truncation(self._limit)
            encoding = self._tokenizer.encode(reference, prediction)
        return Pair(encoding.ids, encoding.type_ids, truncated)


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _content(token: Any) -> str:
    return token["content"] if isinstance(token, dict) else token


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
    return build(
        getattr(transformers, f"{family}ForSequenceClassification"), weights, config=config
    )
