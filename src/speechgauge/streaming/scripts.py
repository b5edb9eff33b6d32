"""Making an agent from a user's Python file."""

import importlib.machinery
import importlib.util
import inspect
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from speechgauge.core.errors import InputError, did_you_mean, some
from speechgauge.streaming.agents import GenericAgent
from speechgauge.streaming.failures import AgentError, describe
from speechgauge.streaming.simulator import require_agent

_MODULE = "user_agent"


def agent_class(script: str | os.PathLike[str], name: str | None = None) -> Any:
    """The class or function called ``name``, or else the only agent that the file defines."""
    module = _imported(Path(script).expanduser())
    agents = {
        known: value
        for known, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, GenericAgent)
        if not value.__module__.startswith("speechgauge.")
    }
    if name is not None:
        if not callable(getattr(module, name, None)):
            raise InputError(f"{script} has no class {name!r}. {did_you_mean(name, agents)}")
        return getattr(module, name)
    own = [known for known, value in agents.items() if value.__module__ == _MODULE] or list(agents)
    if not own:
        raise InputError(f"{script} has no subclass of speechgauge.streaming.GenericAgent.")
    if len(own) > 1:
        raise InputError(f"{script} has several agents: {some(own)}. Name one with --agent-class.")
    return agents[own[0]]


def new_agent(make: Any, options: Mapping[str, Any]) -> GenericAgent:
    try:
        agent = make(**options)
    except Exception as error:
        name = getattr(make, "__name__", "the agent")
        raise AgentError(f"Making {name} raised {describe(error)}.") from error
    require_agent(agent)
    return agent


def _imported(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"The agent's script {path} does not exist.")
    loader = importlib.machinery.SourceFileLoader(_MODULE, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(_MODULE, loader))
    module.__file__ = str(path.absolute())
    # As when Python runs a script: it can import the files beside it, and pickle its classes.
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.insert(0, folder)
    sys.modules[_MODULE] = module
    try:
        # Not through the cache of bytecode, which misses an edit made within a second.
        exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
    except Exception as error:
        raise InputError(f"Importing {path} raised {describe(error)}.") from error
    return module
