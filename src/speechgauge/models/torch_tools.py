"""Loading and running torch models without side effects."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from speechgauge.core.errors import ModelError, SpeechgaugeError, needs, some
from speechgauge.models.checkpoints import Checkpoint, unavailable
from speechgauge.models.precision import full_precision

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def undisturbed() -> Iterator[None]:
    """Put the random state of Python, numpy and torch back afterwards."""
    with needs("speech", "torch"):
        import torch
    python_state, numpy_state = random.getstate(), np.random.get_state()
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices=devices):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def loading(checkpoint: Checkpoint, option: str) -> Iterator[None]:
    """Load quietly and undisturbed, turning any fault in the files into a ModelError."""
    with needs("speech", "torch", "transformers"):
        from transformers.utils import logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with undisturbed():
            yield
    except SpeechgaugeError:
        raise
    # Loaders report a bad file with errors of many kinds.
    except Exception as error:
        raise unavailable(checkpoint.label, option, error) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_pretrained(
    model_class: Any, checkpoint: Checkpoint, option: str, *, unused: Sequence[str] = ()
) -> Any:
    """A transformers model in float32. transformers fills missing weights at random; we refuse.

    ``unused`` lists parts of the names of weights that may be missing because nothing reads them.
    """
    with loading(checkpoint, option):
        import torch

        model, report = model_class.from_pretrained(
            checkpoint.path, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    missing = sorted(key for key in report["missing_keys"] if not any(p in key for p in unused))
    if missing:
        raise unavailable(checkpoint.label, option, f"it lacks the weights {some(missing, 3)}")
    return model.eval()


def in_batches(
    run: Callable[[Sequence[T]], Sequence[R]], inputs: Sequence[T], batch_size: int
) -> list[R]:
    """``run`` over batches, in float32, halving the batch when the GPU's memory runs out."""
    import torch

    results: list[R] = []
    while len(results) < len(inputs):
        batch = inputs[len(results) : len(results) + batch_size]
        try:
            with undisturbed(), full_precision(), torch.inference_mode():
                results.extend(run(batch))
            continue
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise ModelError(
                    "The GPU has too little free memory for one item. Set device to cpu."
                ) from error
        batch_size = len(batch) // 2
        torch.cuda.empty_cache()
    return results
