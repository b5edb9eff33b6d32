"""``speechgauge simulate``."""

import argparse
import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from speechgauge.cli.flags import add_cluster_arguments, for_a_shard, read_slurm
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import InputError, OptionError, counted
from speechgauge.core.files import write_atomically
from speechgauge.core.progress import progress_bar, say
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.columns.manifest import manifest_columns
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.latency.timeline import timeline_svg
from speechgauge.runs.folder.layout import WHOLE, Shard
from speechgauge.runs.slurm import Slurm, run_on_slurm
from speechgauge.streaming.feeding import TASKS, UNITS, Settings
from speechgauge.streaming.fingerprint import Fingerprint
from speechgauge.streaming.logs import LogFolder
from speechgauge.streaming.scripts import agent_class, new_agent
from speechgauge.streaming.simulation import Progress, Simulation
from speechgauge.streaming.simulator import unit_of_language
from speechgauge.streaming.utterances import Utterance, checked_utterances

# A manifest's source speech is the first of these that it has.
_SOURCE_COLUMNS = ("audio", "reference_audio")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("manifest", nargs="?", metavar="MANIFEST", help="a table with audio, and references")
    add("--source", "--audio", metavar="DIR|LIST", help="the source speech")
    add("--target", "--references", metavar="F", help="the reference translations")
    add("--in-order", action="store_true", help="pair sources and references as they stand")
    add("--agent-script", required=True, metavar="F.py", help="the file that defines the agent")
    add("--agent-class", metavar="NAME", help="its class, if the file has several")
    add(
        "--agent-option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an argument for the class; repeatable",
    )
    add("--output", required=True, metavar="DIR", help="where the log and the wav files go")
    add("--task", choices=TASKS, default="s2t", help="speech to text (default), or to speech")
    add("--segment-size", type=float, default=20, metavar="MS", help="of the source (default 20)")
    add("--lang", metavar="L", help="the output's language, which sets the unit")
    add("--latency-unit", choices=UNITS, help="else it follows the language or the script")
    add("--lockstep", action="store_true", help="send a segment after a write too, as SimulEval")
    add("--timeout", type=float, metavar="SECONDS", help="the time limit of one utterance")
    add("--timelines", action="store_true", help="draw each utterance, as visual/N.svg")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--overwrite", action="store_true", help="start again instead of resuming")
    again("--resume", action="store_true", help="keep the traces, though the agent has changed")
    add_cluster_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    shard, slurm = arguments.shard, read_slurm(arguments)
    if shard and arguments.overwrite:
        raise OptionError(
            "--overwrite would delete the other shards' traces. Give another --output."
        )
    unit = arguments.latency_unit or unit_of_language(arguments.lang)
    settings = Settings(
        arguments.task, arguments.segment_size, unit, arguments.lockstep, arguments.timeout
    )
    script, options = Path(arguments.agent_script), _agent_options(arguments.agent_option)
    if not script.is_file():
        raise InputError(f"The agent's script {script} does not exist.")
    corpus = _read_corpus(arguments)
    utterances = checked_utterances(
        corpus.columns["audio"],
        corpus.columns.get("references"),
        corpus.ids,
        (shard or WHOLE).positions(len(corpus)),
    )

    folder = LogFolder(arguments.output, shard.name if shard else None)
    choice = [arguments.agent_class or "", *sorted(arguments.agent_option)]
    files = (script, arguments.manifest, arguments.source, arguments.target)
    simulation = Simulation(
        folder,
        utterances,
        len(corpus),
        settings,
        Fingerprint.of_script(script, choice, options, folder.path),
        arguments.overwrite,
        arguments.resume,
        inputs=[file for file in files if file],
        pictures=["svg"] if arguments.timelines else [],
    )
    with simulation.opened() as progress:
        if done := len(progress.done):
            say(f"{done:,} of {counted(len(utterances), 'utterance')} were already done.")
        if slurm:
            _share_out(slurm, arguments.words, folder, progress, utterances)
        elif done < len(utterances):
            agent = new_agent(agent_class(script, arguments.agent_class), options)
            with progress_bar("Simulating", len(utterances) - done) as advance:
                progress.run(agent, lambda _: advance(1))
        missing = len(corpus) - len(progress.folder.traces())
    is_aside = bool(shard) and progress.folder is not folder
    if arguments.timelines and not is_aside:
        traces = folder.traces()
        for index in (utterance.index for utterance in utterances):
            picture = timeline_svg(traces[index]).encode()
            write_atomically(folder.picture(index, "svg"), picture, durable=False)
    if missing:
        say(f"Shard {shard} is done. The other shards have {counted(missing, 'utterance')} left.")
    elif is_aside:
        say("The new traces are all there. This command without --shard replaces the old ones.")
    else:
        log = shlex.quote(str(Path(arguments.output) / folder.log.name))
        say(f"{counted(len(corpus), 'trace')}. Score with: speechgauge score --traces {log}")
    return 0


def _share_out(
    slurm: Slurm,
    words: Sequence[str],
    folder: LogFolder,
    progress: Progress,
    utterances: Sequence[Utterance],
) -> None:
    def command(shard: Shard) -> list[str]:
        return [word for word in for_a_shard(words, shard) if word != "--overwrite"]

    def is_done(shard: Shard) -> bool:
        own = [utterances[at] for at in shard.positions(len(utterances))]
        return len(progress.finished(own)) == len(own)

    run_on_slurm(slurm, folder.path / "slurm", command, is_done, say)


def _read_corpus(arguments: argparse.Namespace) -> Corpus:
    if bool(arguments.manifest) == bool(arguments.source):
        raise InputError("Give the source speech as a manifest or with --source, and not both.")
    if arguments.source:
        columns = {"audio": read_column_file(arguments.source, "audio")}
    else:
        columns = {c.name: c for c in manifest_columns(arguments.manifest)}
    source = next((columns[name] for name in _SOURCE_COLUMNS if name in columns), None)
    if source is None:
        raise InputError(f"{arguments.manifest} has no audio column for the source speech.")
    if arguments.target:
        target, count = read_column_file(arguments.target, "references"), len(source.cells)
        # Blank lines past the last source are no items.
        if target.ids is None and not any(str(cell).strip() for cell in target.cells[count:]):
            target = replace(target, cells=target.cells[:count])
        columns["references"] = target
    references = [columns["references"]] if "references" in columns else []
    return pair_columns([replace(source, name="audio"), *references], in_order=arguments.in_order)


def _agent_options(settings: Sequence[str]) -> dict[str, Any]:
    """A value that reads as JSON, such as 3 or true, is passed as that. Any other is text."""
    options = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise OptionError(f"--agent-option takes name=value, not {setting!r}.")
        try:
            options[name] = json.loads(value)
        except ValueError:
            options[name] = value
    return options
