"""A real Trainer around a model of four weights."""

import os
import random
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import torch
from transformers import Trainer, TrainingArguments


class Noisy(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(4))

    def forward(self, labels):
        target = labels + random.random() + np.random.random()
        return {"loss": (torch.nn.functional.dropout(self.weight, 0.5) - target).square().mean()}


def small_trainer(folder, steps=3, eval_dataset=None, callbacks=None, **arguments):
    rows = [{"labels": torch.zeros(4)}]
    settings = TrainingArguments(
        folder,
        max_steps=steps,
        learning_rate=0.1,
        eval_strategy="steps",
        eval_steps=1,
        save_steps=1,
        use_cpu=True,
        report_to="none",
        disable_tqdm=True,
        **arguments,
    )
    return Trainer(
        Noisy(),
        settings,
        train_dataset=rows,
        eval_dataset=eval_dataset or rows,
        callbacks=callbacks,
    )


@contextmanager
def ranks(count, *words):
    """Python with these arguments, as the processes of one training. All must succeed."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"WORLD_SIZE": str(count), "LOCAL_WORLD_SIZE": str(count), "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(
            [sys.executable, *words], env={**os.environ, **shared, "RANK": rank, "LOCAL_RANK": rank}
        )
        for rank in map(str, range(count))
    ]
    try:
        yield
        assert [process.wait(400) for process in processes] == [0] * count
    finally:
        for process in processes:
            process.kill()


def scripted(*outputs):
    """A generate function that gives these outputs at the evaluations, in turn."""
    remaining = iter(outputs)
    return lambda model, examples: next(remaining)
