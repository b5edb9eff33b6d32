"""Reading a file of weights without running the code that a pickle may name."""

import pickle
import types
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

# All that a pickle needs to describe tensors; torch resolves the storage types itself.
_TENSOR_PARTS = frozenset(
    {
        ("collections", "OrderedDict"),
        ("torch._utils", "_rebuild_tensor_v2"),
        ("torch._utils", "_rebuild_parameter"),
    }
)


def read_stored(path: Path) -> Any:
    """What the file holds. An object that is no tensor or plain data comes back as a blank."""
    import torch

    if path.suffix == ".safetensors":
        from safetensors.torch import load_file

        return load_file(path)
    where = {"map_location": "cpu", "mmap": zipfile.is_zipfile(path)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected pickle protocol")
        with suppress(pickle.UnpicklingError):
            return torch.load(path, weights_only=True, **where)
        # Training checkpoints also hold callbacks and settings, which torch's reader refuses.
        try:
            return torch.load(path, weights_only=False, pickle_module=_inert_pickle(), **where)
        except pickle.UnpicklingError as error:
            raise ValueError(f"{path.name} is not a torch checkpoint") from error


class _Blank(dict[Any, Any]):
    """Takes whatever a pickle does to an object, and keeps only a mapping's entries."""

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__()

    def __call__(self, *arguments: Any, **named: Any) -> "_Blank":
        return _Blank()

    def _ignore(self, value: Any) -> None:
        pass

    __setstate__ = append = extend = add = _ignore


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _TENSOR_PARTS:
            return super().find_class(module, name)
        return type("Blank", (_Blank,), {})


def _inert_pickle() -> types.ModuleType:
    module = types.ModuleType("inert_pickle")
    vars(module).update(
        Unpickler=_InertUnpickler,
        load=lambda file, **arguments: _InertUnpickler(file, **arguments).load(),
    )
    return module
