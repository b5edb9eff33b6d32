"""Checkpoints with random weights, in the layouts of the real ones. Each is written once.

They check the wiring, and say nothing about speech. ``full`` gives the real model's size.
"""

import functools
import json
import math
import zlib

import numpy as np
import torch
import transformers
import yaml

EMOTION_TOKENS = [
    *("生气/angry", "厌恶/disgusted", "恐惧/fearful", "开心/happy", "中立/neutral"),
    *("其他/other", "难过/sad", "吃惊/surprised", "<unk>"),
]


def _once(write):
    @functools.wraps(write)
    def path_of(models, **variant):
        folder = models / "-".join([write.__name__, *(f"{k}-{v}" for k, v in variant.items())])
        if not folder.exists():
            folder.mkdir()
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(0)
                write(folder, **variant)
        return folder

    return path_of


def utmos_shapes():
    """The keys and shapes of the SpeechMOS release."""
    shapes = {"domain_emb": [1, 128], "judge_emb": [1, 128], "wav2vec2.mask_emb": [768]}

    def layer(name, *shape):
        shapes.update({f"{name}.weight": list(shape), f"{name}.bias": [shape[0]]})

    for at, kernel in enumerate([10, 3, 3, 3, 3, 2, 2]):
        name = f"wav2vec2.feature_extractor.conv_layers.{at}.0.weight"
        shapes[name] = [512, 512 if at else 1, kernel]
    layer("wav2vec2.feature_extractor.conv_layers.0.2", 512)
    layer("wav2vec2.layer_norm", 512)
    layer("wav2vec2.post_extract_proj", 768, 512)
    for name, shape in {"bias": [768], "weight_g": [1, 1, 128], "weight_v": [768, 48, 128]}.items():
        shapes[f"wav2vec2.encoder.pos_conv.0.{name}"] = shape
    layer("wav2vec2.encoder.layer_norm", 768)
    for block in (f"wav2vec2.encoder.layers.{at}" for at in range(12)):
        for part in ("q", "k", "v", "out"):
            layer(f"{block}.self_attn.{part}_proj", 768, 768)
        layer(f"{block}.fc1", 3072, 768)
        layer(f"{block}.fc2", 768, 3072)
        layer(f"{block}.self_attn_layer_norm", 768)
        layer(f"{block}.final_layer_norm", 768)
    for way in ("l0", "l0_reverse"):
        for part, width in (("ih", 1024), ("hh", 512)):
            shapes[f"blstm.weight_{part}_{way}"] = [2048, width]
            shapes[f"blstm.bias_{part}_{way}"] = [2048]
    layer("projection.0", 2048, 1024)
    layer("projection.2", 1, 2048)
    return shapes


@_once
def utmos(folder):
    """Always full size. Seeded by key, these are the weights that SpeechMOS was run on."""
    weights = {key: _seeded(key, shape) for key, shape in utmos_shapes().items()}
    torch.save(weights, folder / "utmos22_strong_step7459_v1.pt")


def sim_o(shapes):
    """Seeded by key, these are the weights that seed-tts-eval's model was run on."""
    return {key: _seeded(key, shape) for key, shape in shapes.items()}


def _seeded(key, shape):
    if key.endswith("num_batches_tracked"):
        return torch.tensor(0)
    z = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
    if key == "feature_extract.model.encoder.layer_norm.weight":
        z *= 30
    elif key.endswith("running_var"):
        z = 1 + 0.1 * np.abs(z)
    elif key.endswith(("weight_g", "grep_a")) or (len(shape) == 1 and key.endswith(".weight")):
        z = 1 + 0.1 * z
    elif len(shape) > 1:
        z *= math.sqrt(2 / math.prod(shape[1:])) * (0.25 if ".layers." in key else 1)
    elif key != "feature_weight":
        z *= 0.02
    return torch.from_numpy(z.astype(np.float32))


@_once
def xvector(folder, family="WavLM", full=False):
    """As wavlm-base-plus-sv is stored: a pickle, with the older names of weight normalisation."""
    tiny = {
        **{"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2},
        **{"intermediate_size": 64, "conv_dim": [16] * 7, "num_conv_pos_embedding_groups": 4},
        **{"tdnn_dim": [32] * 5, "xvector_output_dim": 24, "initializer_range": 0.2},
    }
    config = getattr(transformers, f"{family}Config")(
        use_weighted_layer_sum=True, **({} if full else tiny)
    )
    weights = {
        name.replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        ): tensor
        for name, tensor in getattr(transformers, f"{family}ForXVector")(config)
        .state_dict()
        .items()
    }
    torch.save(weights, folder / "pytorch_model.bin")
    config.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(
        do_normalize=family != "WavLM", return_attention_mask=True
    ).save_pretrained(folder)


@_once
def clap(folder, fused=True, full=False):
    from tokenizers.pre_tokenizers import ByteLevel

    text = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    text |= {"intermediate_size": 32, "vocab_size": 300}
    audio = {"patch_embeds_hidden_size": 8, "hidden_size": 64, "depths": [1] * 4}
    audio |= {"num_attention_heads": [1] * 4}
    config = transformers.ClapConfig(
        text_config={} if full else text,
        audio_config={"enable_fusion": fused, **({} if full else audio)},
        projection_dim=512 if full else 16,
    )
    model = transformers.ClapModel(config)
    if not full:
        # transformers' own initial weights give every sound nearly the same embedding.
        for weight in model.parameters():
            if weight.ndim > 1:
                torch.nn.init.normal_(weight, std=weight[0].numel() ** -0.5)
    model.save_pretrained(folder)
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet()), "<mask>"]
    (folder / "vocab.json").write_text(json.dumps({token: at for at, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "RobertaTokenizer"}')
    transformers.ClapFeatureExtractor(
        frequency_min=50, truncation="fusion" if fused else "rand_trunc"
    ).save_pretrained(folder)


def _emotion_settings(full):
    width, heads, channels = (1024, 16, 512) if full else (32, 2, 16)
    depth, prenet_depth = (8, 4) if full else (2, 1)
    no_drops = {"start_drop_path_rate": 0.0, "end_drop_path_rate": 0.0}
    decoder = {"decoder_dim": 16, "decoder_groups": 4, "decoder_kernel": 7, "decoder_layers": 2}
    audio = {
        "feature_encoder_spec": "[(C,10,5)]+[(C,3,2)]*4+[(C,2,2)]*2".replace("C", str(channels)),
        **{"extractor_mode": "layer_norm", "local_grad_mult": 1.0, "model_depth": depth},
        **{"conv_pos_depth": 5, "conv_pos_groups": 16, "conv_pos_width": 95},
        **{"conv_pos_pre_ln": False, "num_extra_tokens": 10, "init_extra_token_zero": True},
        **{"prenet_depth": prenet_depth, "prenet_dropout": 0.1, "prenet_layerdrop": 0.0},
        **{"use_alibi_encoder": True, "num_alibi_heads": heads, "alibi_scale": 1.0},
        **{"alibi_max_pos": None, "learned_alibi": False, "learned_alibi_scale": True},
        **{"learned_alibi_scale_per_head": True, "learned_alibi_scale_per_layer": False},
        **{"decoder": {**decoder, "projection_layers": 1}, **no_drops},
    }
    return {
        **{"embed_dim": width, "num_heads": heads, "depth": depth, "mlp_ratio": 4.0},
        **{"norm_eps": 1e-5, "norm_affine": True, "layer_norm_first": False, "normalize": True},
        **{"encoder_dropout": 0.1, "attention_dropout": 0.1, "post_mlp_drop": 0.1},
        **{"activation_dropout": 0.0, "dropout_input": 0.0, **no_drops},
        "modalities": {"audio": audio},
    }


@_once
def emotion2vec(folder, full=False):
    """As in the real files, the configuration names a decoder that the weights lack."""
    from funasr.models.emotion2vec.model import Emotion2vec

    config = {
        **{"model": "Emotion2vec", "model_conf": _emotion_settings(full)},
        **{"tokenizer": "CharTokenizer", "tokenizer_conf": {"unk_symbol": "<unk>"}},
        "scope_map": ["d2v_model.", "none"],
    }
    torch.manual_seed(0)
    network = Emotion2vec(model_conf=config["model_conf"], vocab_size=len(EMOTION_TOKENS))
    if not full:
        # With the usual initial weights, the biases alone would decide the label.
        for name, weight in network.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.zeros_(weight)
            elif name.endswith("weight") and weight.ndim > 1:
                torch.nn.init.normal_(weight, std=weight[0].numel() ** -0.5)
    weights = {
        name if name.startswith("proj.") else f"d2v_model.{name}": tensor
        for name, tensor in network.state_dict().items()
        if ".decoder." not in name
    }
    torch.save({"model": weights}, folder / "model.pt")
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "tokens.txt").write_text("\n".join(EMOTION_TOKENS), encoding="utf-8")


@_once
def paraformer(folder, network="Paraformer"):
    from funasr.register import tables

    tokens = [
        "<blank>",
        "<s>",
        "</s>",
        *"的一是不了人我在有他这中大来上国个到说们",
        "ok@@",
        "ay",
        "<unk>",
    ]
    block = {"attention_heads": 2, "linear_units": 32, "num_blocks": 2, "kernel_size": 11}
    timed = {"upsample_times": 3, "use_cif1_cnn": False, "upsample_type": "cnn_blstm"}
    config = {
        "model": network,
        "model_conf": {"ctc_weight": 0.0, "predictor_bias": 1, "inner_dim": 16},
        "encoder": "SANMEncoder",
        "encoder_conf": {**block, "output_size": 16, "input_layer": "pe"},
        "decoder": "ParaformerSANMDecoder",
        "decoder_conf": {**block, "att_layer_num": 2},
        "predictor": "CifPredictorV2" if network == "Paraformer" else "CifPredictorV3",
        "predictor_conf": {
            **{"idim": 16, "l_order": 1, "r_order": 1, "tail_threshold": 0.45},
            **({} if network == "Paraformer" else timed),
        },
        "frontend": "WavFrontend",
        "frontend_conf": {"fs": 16000, "window": "hamming", "n_mels": 80, "lfr_m": 7, "lfr_n": 6},
        "tokenizer": "CharTokenizer",
        "tokenizer_conf": {"unk_symbol": "<unk>", "split_with_space": True},
    }
    torch.manual_seed(0)
    model = tables.model_classes[network](
        **config["model_conf"], **config, input_size=560, vocab_size=len(tokens)
    )
    torch.save(model.state_dict(), folder / "model.pt")
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "tokens.json").write_text(json.dumps(tokens))
    (folder / "am.mvn").write_text(
        "<Nnet>\n"
        f"<AddShift> 560 560\n<LearnRateCoef> 0 [ {'-12.0 ' * 560}]\n"
        f"<Rescale> 560 560\n<LearnRateCoef> 0 [ {'0.2 ' * 560}]\n"
        "</Nnet>\n"
    )
