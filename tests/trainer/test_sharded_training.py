"""Training that spreads a model over its processes. A scoring model must still load whole."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers
from cases import bertscore
from safetensors.torch import load_file, save_file
from trainer.training import ranks

import speechgauge
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.weights import require_real
from support.samples import AUDIO, TEXTS, TINY

# One process that takes itself for the second of a machine's, on which FSDP leaves weights blank.
SIMULATION = """
import json, os, sys, torch, transformers, speechgauge
from transformers.integrations import deepspeed
from speechgauge.models.runtime import unload_models

store = torch.distributed.HashStore()
torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
model, audio, text, bert = sys.argv[1:]

def scores():
    unload_models()
    speechgauge.models.outputs.forget_outputs()
    models = {"asr_model": model, "asr_backend": "transformers", "bertscore_model": bert}
    models["bertscore_layer"] = 3
    both = speechgauge.combine(["cer_consistency", "bertscore"], lang="en", cache=False, **models)
    found = both.compute([text], ["A garden of flowers."], audio=[audio], text=[text])
    return found["cer_consistency"], found["bertscore_f1"]

def stock():
    loaded = transformers.AutoModel.from_pretrained(bert)
    tensors = [loaded.embeddings.word_embeddings.weight, *loaded.buffers()]
    return [0 if tensor.is_meta else float(tensor.sum()) for tensor in tensors]

found, real = {"alone": scores()}, stock()
os.environ.update(ACCELERATE_USE_FSDP="true", FSDP_CPU_RAM_EFFICIENT_LOADING="true", LOCAL_RANK="1")
found.update(fsdp=scores(), stock_is_spoilt=stock() != real)
found["is_simulated"] = transformers.modeling_utils.is_fsdp_enabled()
del os.environ["ACCELERATE_USE_FSDP"]

class Zero3:
    config = {}
    is_zero3 = lambda self: True

deepspeed.set_hf_deepspeed_config(settings := Zero3())
torch.set_default_dtype(torch.bfloat16)
found["zero3"] = scores()
found["kept"] = [deepspeed.is_deepspeed_zero3_enabled(), str(torch.get_default_dtype())]
print(json.dumps(found))
"""


@pytest.mark.slow
def test_under_fsdp_and_zero3_the_scores_are_the_same(model_folder):
    bert = bertscore.case(model_folder)[1]["bertscore_model"]
    words = [sys.executable, "-c", SIMULATION, TINY, AUDIO[0], TEXTS[0], bert]
    printed = subprocess.check_output(words, env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"})
    found = json.loads(printed.splitlines()[-1])
    assert found["alone"][0] == 0 and found["is_simulated"]
    # The pinned release of series 5 loads whole models here, though 5.20 did not.
    assert found["stock_is_spoilt"] or not transformers.__version__.startswith("4.")
    assert found["fsdp"] == found["zero3"] == found["alone"]
    assert found["kept"] == [True, "torch.bfloat16"]


@pytest.mark.slow
def test_ranks_with_unequal_shares_of_a_sharded_model_count_each_item_once(tmp_path):
    with ranks(2, Path(__file__).with_name("sharded_rank.py"), tmp_path):
        pass
    for rank in "01":
        found = json.loads((tmp_path / f"rank{rank}.json").read_text())
        assert "AudioEvaluationCallback" in found.pop("compute_metrics")
        # Five items, and one batch or three, for each way of sharding.
        assert list(found.values()) == [pytest.approx([0.3, 0])] * 6


@pytest.mark.parametrize("fault", ["meta", "partitioned", "nan", "zero"])
def test_weights_that_are_not_real_are_refused(fault):
    layer = torch.nn.Linear(128, 128)
    require_real(layer)
    shape = 0 if fault == "partitioned" else (128, 128)
    filled = torch.zeros(shape, device="meta" if fault == "meta" else "cpu")
    layer.weight = torch.nn.Parameter(filled + torch.nan if fault == "nan" else filled)
    with pytest.raises(ValueError, match="blank or not numbers after loading: weight"):
        require_real(layer)


def test_a_checkpoint_that_was_saved_blank_gives_no_score(tmp_path):
    folder = shutil.copytree(find_checkpoint(TINY, "asr_model").path, tmp_path / "model")
    blank = {name: 0 * tensor for name, tensor in load_file(folder / "model.safetensors").items()}
    save_file(blank, folder / "model.safetensors", metadata={"format": "pt"})
    module = speechgauge.load("cer_consistency", asr_model=folder, asr_backend="transformers")
    with pytest.raises(speechgauge.ModelError, match="blank"):
        module.compute(audio=AUDIO[:1], text=TEXTS[:1], lang="en")
