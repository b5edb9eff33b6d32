"""Starting again loses neither the old traces before the new exist, nor a user's files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.inputs.sources import Sources
from speechgauge.inputs.traces import read_traces
from speechgauge.streaming import AgentError, simulate
from support.agents import Fragile, Scheduled, Speaking, tone
from support.samples import ROOT

AGENT = ("--agent-script", ROOT / "tests/support/agents.py", "--agent-class", "Scheduled")
# Of each utterance: its delays, and the seconds of its speech.
OLD = [([200, 1000], 1.3), ([200, 2000], 2.3), ([200, 1500], 1.8)]
NEW = [([400], 0.1)] * 2


def as_scored(folder):
    columns = read_traces(Sources(traces=str(folder), metrics=["simul_latency"]), {}).corpus.columns
    assert all(folder in Path(wav).parents for wav in columns["audio"])
    lengths = [soundfile.info(wav).duration for wav in columns["audio"]]
    return [(t["delays"], length) for t, length in zip(columns["traces"], lengths, strict=True)]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix() for path in found}


def test_the_old_traces_stay_until_the_new_are_all_there(wavs, tmp_path):
    trap, output = tmp_path / "trap", tmp_path / "out"
    simulate(Scheduled([(100, "old")]), wavs, output=output)
    old = (output / "instances.log").read_bytes()
    trap.touch()
    with pytest.raises(AgentError, match="keeps 1 trace"):
        simulate(Fragile(trap), wavs, output=output, overwrite=True)
    assert (output / "instances.log").read_bytes() == old
    trap.unlink()
    with pytest.warns(SpeechgaugeWarning, match="Kept 1 trace"):
        traces = simulate(Fragile(trap), wavs, output=output)
    assert [trace["prediction"] for trace in traces] == ["one two three four"] * 3
    assert files(output) == {"instances.log", "simulation.json", "config.yaml"}


def test_a_new_agent_that_failed_at_once_is_not_given_the_old_traces(wavs, tmp_path):
    simulate(Scheduled([(100, "old")]), wavs, output=tmp_path)
    agent = Scheduled([(100, None)])
    with pytest.raises(AgentError):
        simulate(agent, wavs, output=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="has since changed"):
        simulate(agent, wavs, output=tmp_path)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Kept")
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_an_interruption_at_any_write_leaves_the_old_traces_or_the_new(wavs, tmp_path, fault):
    simulate(Speaking(), wavs, task="s2s", output=tmp_path / "old")
    script, copies = Path(__file__).with_name("interrupted.py"), tmp_path / "copies"
    paths = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    subprocess.run(
        [sys.executable, script, fault, tmp_path / "old", copies, *wavs[:2]],
        check=True,
        env={**os.environ, "PYTHONPATH": paths},
    )
    folders = [folder for folder in copies.iterdir() if folder.is_dir()]
    found = [as_scored(folder) for folder in folders]
    assert all(traces in (OLD, NEW) for traces in found)
    assert min(found.count(OLD), found.count(NEW)) > 10
    for folder, before in zip(folders, found, strict=True):
        agent = Scheduled([(400, tone(0.1, 16000))])
        simulate(agent, wavs[:2], task="s2s", output=folder, overwrite=before == OLD)
        assert as_scored(folder) == NEW
        assert {name for name in files(folder) if not name.endswith(".tmp")} == {
            *("instances.log", "simulation.json", "config.yaml"),
            *("wavs/0_pred.wav", "wavs/1_pred.wav"),
        }


def test_only_what_a_simulation_wrote_is_removed(command, wavs, tmp_path):
    output = tmp_path / "out"
    words = ("simulate", *AGENT, "--source", tmp_path / "sources", "--output", output)
    for shard in ("1/2", "2/2"):
        command(*words, "--agent-class", "Speaking", "--task=s2s", "--timelines", "--shard", shard)
    theirs = {"wavs/9_pred.wav", "wavs/1st_pred.wav", "visual/0.png", "visual/1.svg"}
    theirs |= {"shards/instances.best.log", "config.yaml"}
    for name in theirs:
        (output / name).write_text("mine")
    assert command(*words, "--overwrite").code == 0
    assert files(output) == {*theirs, "instances.log", "simulation.json"}
    assert "1.svg is not a simulation's" in command(*words, "--timelines").err
    assert {(output / name).read_text() for name in theirs} == {"mine"}


@pytest.mark.parametrize("name", ["simulation.json", "instances.log", "wavs/0_pred.wav"])
def test_a_users_file_is_not_replaced_unasked(wavs, tmp_path, name):
    (tmp_path / "wavs").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=r"is not a simulation's|has a log but no"):
        simulate(Speaking(), wavs, task="s2s", output=tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_an_output_never_replaces_an_input(command, wavs, tmp_path):
    output = tmp_path / "out"
    simulate(Speaking(), wavs, task="s2s", output=output)
    done = command(
        "simulate", *AGENT, "--source", output / "wavs", "--output", output, "--overwrite"
    )
    assert done.code == 2
    assert "0_pred.wav is an input" in done.err
    assert as_scored(output) == OLD
