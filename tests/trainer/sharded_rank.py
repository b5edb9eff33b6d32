"""One of two processes that evaluate a model under torch's FSDP and its tensor parallelism."""

import json
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
from accelerate import ParallelismConfig
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import Replicate
from torch.distributed.tensor.parallel import RowwiseParallel, parallelize_module
from transformers import Trainer, TrainingArguments

import speechgauge
from speechgauge.trainer import AudioEvaluationCallback, make_compute_metrics

TONE = np.sin(np.arange(8000))
ROWS = [{"steps": steps, "reference_audio": (8000, TONE)} for steps in range(1, 6)]


class Doubler(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 4, bias=False)
        self.layer.weight.data = 2 * torch.eye(4)

    def forward(self, labels):
        return {"loss": self.layer(labels).mean()}


def step_by_step(model, examples):
    """As in autoregressive speech, a longer clip runs the model more often."""
    clips = []
    for example in examples:
        frames = sum(400 * model(torch.ones(1, 4))["loss"] for _ in range(example["steps"]))
        clips.append((8000, TONE[: int(frames)]))
    return clips


def with_a_collective(model, examples):
    """The ranks wait for each other, though nothing in the model shows it."""
    torch.distributed.all_reduce(torch.ones(1))
    return step_by_step(model, examples)


def scores(way, batch_size):
    model = Doubler()
    settings = TrainingArguments(sys.argv[1], use_cpu=True, report_to="none", disable_tqdm=True)
    trainer = Trainer(model, settings, eval_dataset=[{"labels": torch.zeros(4)}] * 2)
    if way == "fsdp":
        fully_shard(model.layer, mesh=mesh)
        fully_shard(model, mesh=mesh)
    elif way == "tensor":
        parallelize_module(model, mesh, {"layer": RowwiseParallel(input_layouts=Replicate())})
    generate = with_a_collective if way == "unseen" else step_by_step
    callback = AudioEvaluationCallback(
        generate, ROWS, "duration_ratio", generate_batch_size=batch_size
    )
    callback.attach(trainer)
    found = trainer.evaluate()
    return [found["eval_duration_ratio"], found["eval_duration_ratio_skipped"]]


def refusal():
    settings = TrainingArguments(sys.argv[1], use_cpu=True, report_to="none")
    # accelerate itself lays out no such mesh on CPUs.
    Trainer(Doubler(), settings).accelerator.state.parallelism_config = ParallelismConfig(tp_size=2)
    try:
        make_compute_metrics(None, "error_rate")(None)
    except speechgauge.InputError as error:
        return str(error)


if __name__ == "__main__":
    torch.distributed.init_process_group("gloo", timeout=timedelta(seconds=120))
    mesh = init_device_mesh("cpu", (2,))
    ways = ("fsdp", "tensor", "unseen")
    found = {f"{way} {size}": scores(way, size) for way in ways for size in (2, 8)}
    found["compute_metrics"] = refusal()
    Path(sys.argv[1], f"rank{torch.distributed.get_rank()}.json").write_text(json.dumps(found))
    torch.distributed.destroy_process_group()
