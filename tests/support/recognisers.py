"""Recognisers with random weights, in the layouts of the real ones."""

import json

import torch
import transformers

from speechgauge.models.checkpoints import find_checkpoint
from support.samples import TINY

LARGE_V3 = {"d_model": 1280} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 32, "attention_heads": 20, "ffn_dim": 5120}.items()
}
_QWEN_PROMPT = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
    "{{ part.text if part.type == 'text' else '<|audio_start|><|audio_pad|><|audio_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}"
)


def whisper(folder, init_std=0.3, **shape):
    """In float16, as large-v3 is stored, and with its 128 mel bins."""
    source = find_checkpoint(TINY, "asr_model").path
    config = transformers.WhisperConfig.from_pretrained(source)
    config.update({"num_mel_bins": 128, "init_std": init_std, **shape})
    torch.manual_seed(0)
    transformers.WhisperForConditionalGeneration(config).half().save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    transformers.WhisperFeatureExtractor(feature_size=128).save_pretrained(folder)
    generation = json.loads((source / "generation_config.json").read_text())
    changes = {"alignment_heads": [[0, 0]], "max_length": config.max_target_positions}
    (folder / "generation_config.json").write_text(json.dumps({**generation, **changes}))
    return folder


def qwen(folder):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: at for at, letter in enumerate(letters)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<|im_start|>"])
    marks = {"token": "<|audio_pad|>", "bos_token": "<|audio_start|>", "eos_token": "<|audio_end|>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        extra_special_tokens={f"audio_{name}": mark for name, mark in marks.items()},
    )
    features = transformers.Qwen3ASRFeatureExtractor()
    transformers.Qwen3ASRProcessor(features, tokenizer, _QWEN_PROMPT).save_pretrained(folder)
    audio = {"encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 32}
    audio |= {"d_model": 32, "output_dim": 32, "downsample_hidden_size": 8}
    text = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "head_dim": 16}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 1, "vocab_size": len(tokenizer)}
    config = transformers.Qwen3ASRConfig(
        audio_config={"model_type": "qwen3_asr_encoder", "initializer_range": 0.3, **audio},
        text_config={"model_type": "qwen3", "initializer_range": 0.3, **text},
        audio_token_id=tokenizer.audio_token_id,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    transformers.Qwen3ASRForConditionalGeneration(config).save_pretrained(folder)
    return folder
