"""Tiny checkpoints in the published layouts. Their weights are the same on every machine."""

import io
import json
import zlib

import numpy as np

SOURCES = ["The cat sat on the mat.", "It is a fine day.", "Hello", "He bought three books."]
PREDICTIONS = ["猫坐在垫子上。", "今天天气真好", "", "他买了三本书和一支笔"]
REFERENCES = ["猫坐在垫子上。", "今天天气很好", "你好", "他买了三本书"]
ITEMS = {"predictions": PREDICTIONS, "references": REFERENCES, "sources": SOURCES}

WIDTH, LAYERS, POSITIONS = 16, 3, 66
SHAPE = {
    "hidden_size": WIDTH,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": POSITIONS,
}
COMET_SETTINGS = {
    "class_identifier": "regression_metric",
    "encoder_model": "XLM-RoBERTa",
    "pretrained_model": "encoder",
    "layer": "mix",
    "layer_transformation": "sparsemax",
    "layer_norm": False,
    "pool": "avg",
    "hidden_sizes": [12, 8],
    "activations": "Tanh",
    "final_activation": None,
}
_CHARACTERS = sorted(set("".join([*SOURCES, *PREDICTIONS, *REFERENCES])) - {" "})


def drawn(name, shape):
    """Weights large enough for every input to move the score."""
    import torch

    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(tuple(shape))
    if name.endswith(("LayerNorm.weight", "gamma")):
        values = 1 + 0.1 * values
    else:
        values /= np.sqrt(shape[1]) if len(shape) > 1 else 3
    return torch.tensor(values, dtype=torch.float32)


def comet(folder, extras=(), **changes):
    """As ``Unbabel/wmt22-comet-da``, with its encoder's files in a folder of their own."""
    if folder.exists():
        return str(folder)
    import torch
    import yaml
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import XLMRobertaConfig, XLMRobertaModel

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *_CHARACTERS]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    config = XLMRobertaConfig(vocab_size=len(pieces), type_vocab_size=1, **SHAPE)
    config.save_pretrained(folder / "encoder")
    tokenizer.save(str(folder / "encoder/tokenizer.json"))

    encoder = XLMRobertaModel(config, add_pooling_layer=False)
    shapes = {f"encoder.model.{name}": value.shape for name, value in encoder.named_parameters()}
    shapes["layerwise_attention.gamma"] = (1,)
    shapes |= {f"layerwise_attention.scalar_parameters.{at}": (1,) for at in range(LAYERS + 1)}
    for place, shape in ((0, (12, 6 * WIDTH)), (3, (8, 12)), (6, (1, 8))):
        shapes |= {f"estimator.ff.{place}.weight": shape, f"estimator.ff.{place}.bias": shape[:1]}
    weights = {name: drawn(name, shape) for name, shape in shapes.items()}
    # Releases of transformers before 4.31 stored this buffer.
    weights["encoder.model.embeddings.position_ids"] = torch.arange(POSITIONS)[None]

    settings = {**COMET_SETTINGS, **changes}
    stored = {"state_dict": weights, "hyper_parameters": settings, **dict(extras)}
    (folder / "checkpoints").mkdir()
    torch.save({"pytorch-lightning_version": "2.0.0", **stored}, folder / "checkpoints/model.ckpt")
    (folder / "hparams.yaml").write_text(yaml.safe_dump(settings))
    return str(folder)


def sentencepiece_model(lines, **settings):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        control_symbols=["[CLS]", "[SEP]", "[MASK]"],
        **{"pad_id": 0, "pad_piece": "[PAD]", "unk_id": 1, "unk_piece": "[UNK]"},
        **{"bos_id": -1, "eos_id": -1, "minloglevel": 2, "num_threads": 1, **settings},
    )
    return model.getvalue()


def bleurt(folder):
    """As ``lucadiliello/BLEURT-20``."""
    if folder.exists():
        return str(folder)
    import torch
    from transformers import RemBertConfig, RemBertForSequenceClassification

    shape = {**SHAPE, "vocab_size": 80}
    config = RemBertConfig(
        **shape, input_embedding_size=8, num_labels=1, bos_token_id=2, eos_token_id=3
    )
    weights = {}
    for name, value in RemBertForSequenceClassification(config).named_parameters():
        name = name.replace("rembert", "bleurt")
        name = name.replace("embedding_hidden_mapping_in", "embedding_projection")
        weights[name] = drawn(name, value.shape)
    weights["bleurt.embeddings.position_ids"] = torch.arange(POSITIONS)[None]
    folder.mkdir(parents=True)
    torch.save(weights, folder / "pytorch_model.bin")
    stored = {"model_type": "bleurt", "embedding_size": 8, **shape}
    (folder / "config.json").write_text(json.dumps(stored))
    lines = [*SOURCES, *PREDICTIONS, *REFERENCES]
    (folder / "spm.model").write_bytes(sentencepiece_model(lines, model_type="char"))
    return str(folder)


def _word_pieces(folder):
    from transformers import BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_CHARACTERS]
    pieces += [f"##{character}" for character in _CHARACTERS if character.isascii()]
    folder.mkdir(parents=True)
    (folder / "vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
    tokenizer = BertTokenizer.from_pretrained(folder, do_lower_case=False, bos_token="[CLS]")
    tokenizer.save_pretrained(folder)
    return len(pieces)


def _save(model, folder):
    for name, value in model.named_parameters():
        value.data = drawn(name, value.shape)
    model.save_pretrained(folder)
    return str(folder)


def encoder(folder):
    if folder.exists():
        return str(folder)
    from transformers import BertConfig, BertForMaskedLM

    return _save(BertForMaskedLM(BertConfig(vocab_size=_word_pieces(folder), **SHAPE)), folder)


def causal(folder):
    if folder.exists():
        return str(folder)
    from transformers import LlamaConfig, LlamaForCausalLM

    return _save(LlamaForCausalLM(LlamaConfig(vocab_size=_word_pieces(folder), **SHAPE)), folder)


# What unbabel-comet 2.2.7 and bleurt-pytorch give ITEMS on ``comet`` and ``bleurt``.
COMET_SCORES = [-0.8504325, -0.7901519, -0.7638481, -0.7613517]
BLEURT_SCORES = [0.6239941, 0.6416059, 0.8189026, 0.5965862]
