"""Devices, memory, precision and progress. GPUs and their faults are simulated."""

import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

import speechgauge
from speechgauge import ModelError, OptionError
from speechgauge.core import progress
from speechgauge.core.cores import cores
from speechgauge.core.corpus import Corpus
from speechgauge.metrics.registry import scorer_class
from speechgauge.models import devices, runtime
from speechgauge.models.asr import whisper_costs
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.whisper_ctranslate2 import CTranslate2Whisper
from support.samples import AUDIO, TEXTS, TINY
from support.scoring import run_of

LARGE, BASE = whisper_costs.SIZES["large"], whisper_costs.SIZES["base"]


@pytest.fixture
def told(monkeypatch, caplog):
    monkeypatch.setattr(progress, "_TOLD", set())
    return caplog


@pytest.fixture
def machine(monkeypatch):
    def with_gpu(kind):
        monkeypatch.setattr(devices, "_may_have_gpu", lambda: kind != "none")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: kind in ("nvidia", "amd"))
        monkeypatch.setattr(torch.cuda, "device_count", lambda: int(kind in ("nvidia", "amd")))
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: kind)
        monkeypatch.setattr(torch.version, "hip", "6.4" if kind == "amd" else None)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: kind == "apple")

    return with_gpu


def consistency(clips=1, **options):
    module = speechgauge.load("cer_consistency", lang="en", asr_model=TINY, **options)
    return module.compute(audio=AUDIO[:clips], text=TEXTS[:clips])


def recogniser(**options):
    given = {"lang": "en", "asr_model": TINY, **options}
    return get_recogniser(scorer_class("cer_consistency").with_defaults(given))


@pytest.mark.parametrize(
    ("kind", "device", "said"),
    [
        ("nvidia", "cuda:0", "cuda:0 (nvidia)"),
        ("amd", "cuda:0", "cuda:0 (amd)"),
        ("apple", "mps", "Apple's GPU"),
        ("driver alone", "cpu", "can use no GPU here"),
        ("none", "cpu", "no GPU was found"),
    ],
)
def test_auto_takes_any_gpu_and_says_which(machine, told, monkeypatch, kind, device, said):
    machine(kind)
    monkeypatch.setattr(runtime, "_MODELS", {})
    assert devices.resolve_device("auto") == device
    for key in "ab":
        runtime.shared_model(key, device, lambda: SimpleNamespace(to=str))
    assert told.text.count(said) == 1
    assert recogniser().backend == ("ctranslate2" if device == "cpu" else "transformers")
    assert recogniser(asr_backend="ctranslate2").device() == (
        "cuda:0" if kind == "nvidia" else "cpu"
    )


def test_a_missing_cuda_library_is_named_and_no_smaller_batch_advised(fresh_cache, monkeypatch):
    def fails(*given):
        raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    monkeypatch.setattr(CTranslate2Whisper, "generate", fails)
    with pytest.raises(ModelError, match=r"CUDA 12.*asr_backend=transformers") as raised:
        consistency(device="cpu")
    assert "batch" not in str(raised.value)


def test_ctranslate2_goes_on_with_half_a_batch(fresh_cache, monkeypatch, request):
    request.addfinalizer(runtime.FITTING.clear)
    sizes, generate = [], CTranslate2Whisper.generate

    def cramped(self, engine, encoded):
        sizes.append(encoded.shape[0])
        if encoded.shape[0] > 1:
            raise RuntimeError("CUDA failed with error out of memory")
        return generate(self, engine, encoded)

    monkeypatch.setattr(CTranslate2Whisper, "generate", cramped)
    assert consistency(2, device="cpu")["wer_consistency"] == 0
    assert sizes == [2, 1, 1]


def test_running_out_of_memory_while_loading_is_a_message(machine, monkeypatch):
    def no_room(device):
        raise torch.OutOfMemoryError("CUDA out of memory")

    machine("nvidia")
    monkeypatch.setattr(runtime, "_MODELS", {})
    with pytest.raises(ModelError, match=r"does not fit in the free memory of cuda:0.*device=cpu"):
        runtime.shared_model("large", "cuda:0", lambda: SimpleNamespace(to=no_room))
    assert runtime._MODELS == {}


def test_only_the_cores_of_the_allocation_count(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    assert cores() == 16
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "6")
    assert cores() == 6


def test_batches_follow_the_model_and_the_free_memory(monkeypatch):
    def at_once(gigabytes, size, device):
        monkeypatch.setattr(whisper_costs, "free_memory", lambda device: gigabytes * 1e9)
        return size.windows_at_once(device)

    assert [at_once(500, size, "cpu") for size in (LARGE, BASE)] == [2, 16]
    assert [at_once(free, LARGE, "cuda:0") for free in (0.1, 10, 70)] == [1, 7, 54]
    assert at_once(0.2, BASE, "cpu") == 2


@pytest.mark.parametrize("chosen", [None, "1"])
def test_ctranslate2_keeps_one_copy_of_the_weights_unless_told_to_pack(monkeypatch, chosen):
    monkeypatch.setattr(runtime, "_MODELS", {})
    monkeypatch.delenv("CT2_PACKED_GEMM", raising=False)
    if chosen:
        monkeypatch.setenv("CT2_PACKED_GEMM", chosen)
    monkeypatch.setattr(
        "ctranslate2.models.Whisper",
        lambda *_, **__: SimpleNamespace(device="cpu", packs=os.environ["CT2_PACKED_GEMM"]),
    )
    assert recogniser(device="cpu").engine().model.packs == (chosen or "0")
    assert os.environ.get("CT2_PACKED_GEMM") == chosen


def test_a_long_job_on_a_cpu_says_its_cost_and_the_lighter_choice(told):
    for size, clips, device in ((BASE, 10**5, "cpu"), (LARGE, 1, "cpu"), (LARGE, 1000, "cuda:0")):
        with progress.stepping(progress.Step(float, 1, clips)):
            size.announce_long_job("whisper", device)
    assert not told.text
    with progress.stepping(progress.Step(float, 1, 1000)):
        LARGE.announce_long_job("whisper", "cpu")
    for part in ("8 GB of memory", "minutes for 1,000", "asr_model=turbo"):
        assert part in told.text


@pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])
def test_progress_moves_with_each_clip(fresh_cache, backend):
    steps = []

    def shown(stage, items, is_slow):
        return nullcontext(steps.append if stage == "Scoring" else float)

    options = {"lang": "en", "asr_model": TINY, "asr_backend": backend}
    corpus = Corpus({"audio": AUDIO[:2], "text": TEXTS[:2]})
    run_of(corpus, ["cer_consistency"], options, progress=shown)
    assert list(filter(None, steps)) == [1, 1]


def test_a_precision_that_the_hardware_lacks_is_refused(fresh_cache, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(devices.platform, "machine", lambda: "x86_64")
    for precision in ("bfloat16", "float16"):
        with pytest.raises(
            OptionError,
            match=f"processor has no instructions for {precision}|{precision} needs a GPU",
        ):
            consistency(device="cpu", precision=precision)


def test_a_precision_that_moves_a_score_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(devices, "supports", lambda precision, device: True)
    with pytest.raises(OptionError, match="perplexity does not run in bfloat16: its rounding"):
        speechgauge.load("perplexity", precision="bfloat16").compute(predictions=["A garden."])


def test_bfloat16_is_in_the_signature_and_the_cache_key(fresh_cache, monkeypatch):
    # Any processor can emulate it.
    monkeypatch.setattr(devices, "supports", lambda precision, device: True)
    texts = {"predictions": ["The garden was full."], "references": ["A full garden."]}
    exact, rough = (
        speechgauge.load("bertscore", precision=precision).compute(**texts)
        for precision in ("float32", "bfloat16")
    )
    assert rough["bertscore_signature"] == exact["bertscore_signature"].replace(
        "|interval", "|precision:bfloat16|interval"
    )
    assert 0 < abs(exact["bertscore_f1"] - rough["bertscore_f1"]) < 0.01
    whisper = recogniser(precision="bfloat16", device="cpu")
    assert whisper.model().dtype == torch.bfloat16
    assert whisper.recipe("x") != recogniser(asr_backend="transformers").recipe("x")
    rough = consistency(precision="bfloat16", device="cpu")
    assert (
        rough["wer_consistency"] == 0 and "precision:bfloat16" in rough["cer_consistency_signature"]
    )


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_a_gpu_runs_the_lower_precisions(precision):
    assert consistency(device="cuda", precision=precision)["wer_consistency"] == 0
