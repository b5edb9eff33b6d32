"""``python -m speechgauge.compat.multimetric_eval.latency.cli``."""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.compat import multimetric_eval
from speechgauge.compat.multimetric_eval.latency._evaluator import (
    LatencyEvaluator,
    language_of,
    spoken_language,
)
from speechgauge.core.errors import InputError, OptionError, SpeechgaugeError
from speechgauge.core.files import write_atomically
from speechgauge.streaming.feeding import TASKS
from speechgauge.streaming.scripts import agent_class, new_agent
from speechgauge.text.languages import UNKNOWN

_CPUS = 4
_UNDER_TWO_HOURS = r"(1:)?\d+:\d+"

__all__ = ["LatencyEvaluator", "load_agent_from_file", "main"]

_MODULE = "speechgauge.compat.multimetric_eval.latency.cli"


def submit(command: Sequence[str], folder: Path) -> str:
    """Writes ``run.sh`` in the folder. Returns what sbatch says."""
    if not shutil.which("sbatch"):
        raise OptionError("--slurm needs Slurm's commands, and sbatch is missing.")
    folder = folder.expanduser().absolute()
    log = str(folder / "slurm.log").replace("%", "%%")
    options = ["job-name=latency_eval", f"output={shlex.quote(log)}", *_resources()]
    lines = ["#!/bin/bash", *(f"#SBATCH --{option}" for option in options), shlex.join(command), ""]
    if (folder / "run.sh").exists() and b"latency_eval" not in (folder / "run.sh").read_bytes():
        raise InputError(
            f"{folder / 'run.sh'} is another script. Move it, or give another --output."
        )
    write_atomically(folder / "run.sh", "\n".join(lines).encode(errors="surrogateescape"))
    done = subprocess.run(["sbatch", str(folder / "run.sh")], capture_output=True, text=True)
    if done.returncode:
        raise SpeechgaugeError(f"Slurm refused {folder / 'run.sh'}: {done.stderr.strip()}")
    return done.stdout.strip()


def _resources() -> list[str]:
    """One GPU, four CPUs and two hours, or less if the default partition could never give them."""
    cpus, has_gpu, limit = _CPUS, True, "2:00:00"
    if nodes := _default_partition():
        cpus = min(cpus, max(int(node["cpus"]) for node in nodes))
        has_gpu = any("gpu" in node["others"] for node in nodes)
        if re.fullmatch(_UNDER_TWO_HOURS, nodes[0]["limit"]):
            limit = nodes[0]["limit"]
    return [f"time={limit}", f"cpus-per-task={cpus}", *(["gpus-per-node=1"] if has_gpu else [])]


def _default_partition() -> list[re.Match[str]]:
    if not shutil.which("sinfo"):
        return []
    command = ["sinfo", "--noheader", "--exact", "--format=%P %l %c %G"]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    return list(re.finditer(r"(?m)^\S+\* (?P<limit>\S+) (?P<cpus>\d+)(?P<others>.*)$", listing))


def load_agent_from_file(path: str, class_name: str) -> Any:
    return agent_class(path, class_name)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return _run(arguments)
    except (SpeechgaugeError, OSError) as error:
        sys.stderr.write(f"error: {error}\n")
        return 2 if isinstance(error, InputError) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"python -m {_MODULE}", description="Score an agent's latency."
    )
    add = parser.add_argument
    add("--source", required=True, help="a file with the path of one recording a line")
    add("--target", help="a file with one reference a line")
    add("--output", default="./output", help="the folder for the log and the wav files")
    add("--task", choices=TASKS, default="s2t")
    add("--agent-script", required=True, help="the Python file that defines the agent")
    add("--agent-class", required=True, help="the agent's class")
    add("--segment-size", type=int, default=20, help="in ms")
    add("--computation-aware", action="store_true", help="count the agent's computation")
    add("--quality", action="store_true", help="add BLEU, or the error rate of speech output")
    add("--slurm", action="store_true", help="submit this command as a Slurm job")
    add("--visualize", action="store_true", help="draw each utterance")
    add("--lang", help="the output's language; else it is read from the script")
    add("--asr-model", help="the recogniser for word times and --quality")
    return parser


def _run(arguments: argparse.Namespace) -> int:
    if arguments.quality and not arguments.target:
        raise OptionError("--quality needs the references, with --target.")
    if arguments.slurm:
        _show(submit(_job_command(arguments), Path(arguments.output)))
        return 0
    evaluator = LatencyEvaluator(
        new_agent(load_agent_from_file(arguments.agent_script, arguments.agent_class), {}),
        arguments.segment_size,
        lang=arguments.lang,
        asr_model=arguments.asr_model,
    )
    evaluator.run(
        arguments.source, arguments.target, arguments.task, arguments.output, arguments.visualize
    )
    scores = evaluator.compute_latency(arguments.computation_aware)
    _show("\n--- Latency Metrics ---", *(f"{key:<25}: {v:.4f}" for key, v in scores.items()))
    if arguments.quality:
        _show("\n--- Quality Metrics (Integrated) ---", str(_quality(evaluator, arguments)))
    return 0


def _quality(evaluator: LatencyEvaluator, arguments: argparse.Namespace) -> dict[str, Any]:
    outputs = [instance.get_prediction_content() for instance in evaluator.instances.values()]
    references = [instance.reference or "" for instance in evaluator.instances.values()]
    if arguments.task == "s2t":
        code = language_of(evaluator.instances, arguments.lang)
        # BLEU cuts every language with spaces alike.
        lang = "en" if code == UNKNOWN else code
        text = multimetric_eval.TranslationEvaluator(use_chrf=False, use_comet=False)
        return text.evaluate_all(reference=references, target_text=outputs, target_lang=lang)
    model, lang = (
        arguments.asr_model or "tiny",
        spoken_language(evaluator.instances, arguments.lang),
    )
    speech = multimetric_eval.SpeechQualityEvaluator(use_utmos=False, whisper_model=model)
    return speech.evaluate_all(target_audio=outputs, target_text=references, target_lang=lang)


def _job_command(arguments: argparse.Namespace) -> list[str]:
    command = [sys.executable, "-m", _MODULE]
    for name, value in vars(arguments).items():
        if name != "slurm" and value is not None and value is not False:
            command.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return command


def _show(*lines: str) -> None:
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


if __name__ == "__main__":
    sys.exit(main())
