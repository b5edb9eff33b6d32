"""A user who has evaluate and not speechgauge: ``python stranger.py CALLS.pickle RESULTS.pickle``.

Each call is the arguments of ``evaluate.load`` and those of ``compute``, or None to load only.
"""

import builtins
import pickle
import sys
from collections import defaultdict
from importlib.machinery import PathFinder
from pathlib import Path

calls, absent = pickle.loads(Path(sys.argv[1]).read_bytes())
sys.modules["speechgauge"] = None


class WithoutAbsent(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in absent else super().find_spec(name, path, target)


sys.meta_path[sys.meta_path.index(PathFinder)] = WithoutAbsent

imports = defaultdict(set)
plain_import = builtins.__import__


def noting_import(name, globals=None, locals=None, fromlist=(), level=0):
    package = (globals or {}).get("__package__") or ""
    if package.startswith("evaluate_modules.") and not level:
        imports[package.split(".")[2].split("--")[-1]].add(name.partition(".")[0])
    return plain_import(name, globals, locals, fromlist, level)


def models():
    states = [state for name, state in sys.modules.items() if name.startswith("_speechgauge_state")]
    return sum(len(getattr(state, "models", ())) for state in states)


def main():
    import evaluate

    builtins.__import__ = noting_import
    results, new_models = {}, {}
    for label, (path, options, columns) in calls.items():
        before = models()
        try:
            if isinstance(path, list):
                results[label] = evaluate.combine(path).compute(**columns, **options)
            elif columns is None:
                results[label] = evaluate.load(path, **options).name
            else:
                results[label] = evaluate.load(path, **options).compute(**columns)
        except (ImportError, FileNotFoundError) as error:
            results[label] = f"{type(error).__name__}: {error}"
        new_models[label] = models() - before
    Path(sys.argv[2]).write_bytes(pickle.dumps((results, new_models, dict(imports))))


main()
