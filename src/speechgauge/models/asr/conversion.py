"""Converting a Whisper checkpoint to CTranslate2's format, once."""

import hashlib
import subprocess
import sys
from pathlib import Path

from speechgauge.core.errors import ModelError, needs
from speechgauge.core.files import cache_root
from speechgauge.models.cache import building, is_whole
from speechgauge.models.checkpoints import Checkpoint, package_folder, unavailable

# Runs in its own process, so that torch and a second copy of the weights do not stay in this one.
_CONVERT = """
import sys
import torch, transformers
from ctranslate2.converters import TransformersConverter
from transformers import AutoTokenizer

class Strict(TransformersConverter):
    def load_model(self, model_class, path, **options):
        dtype = "torch_dtype" if transformers.__version__.startswith("4.") else "dtype"
        model, report = model_class.from_pretrained(
            path, output_loading_info=True, **{dtype: "auto"}
        )
        if report["missing_keys"]:
            sys.exit(f"it lacks the weights {sorted(report['missing_keys'])[:3]}")
        # Weights that are stored in float16 lose nothing by staying so, in half the memory.
        return model if model.dtype == torch.float16 else model.float()

source, target = sys.argv[1:]
Strict(source).convert(target)
AutoTokenizer.from_pretrained(source).backend_tokenizer.save(f"{target}/tokenizer.json")
"""


def converted(checkpoint: Checkpoint) -> Path:
    """A folder with ``model.bin`` and ``tokenizer.json``."""
    if (checkpoint.path / "model.bin").is_file():
        return checkpoint.path
    name = hashlib.sha256(checkpoint.identity.encode()).hexdigest()[:24]
    folder = cache_root() / "models" / f"ctranslate2-{name}"
    if not is_whole(folder):
        try:
            _convert(checkpoint, folder)
        except OSError as error:
            raise ModelError(
                f"The converted model cannot be stored ({error}). "
                "SPEECHGAUGE_CACHE moves the cache; asr_backend=transformers needs no conversion."
            ) from error
    return folder


def _convert(checkpoint: Checkpoint, folder: Path) -> None:
    with needs("speech", "torch", "transformers"):
        package_folder("torch")
        package_folder("transformers")
    with building(folder.absolute()) as new:
        command = [sys.executable, "-c", _CONVERT, str(checkpoint.path.absolute()), str(new)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=new.parent)
        if done.returncode:
            last_line = (done.stderr.strip().splitlines() or ["the converter was killed"])[-1]
            raise unavailable(checkpoint.label, "asr_model", last_line)
