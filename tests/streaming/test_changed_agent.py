"""A folder's traces are kept only for the agent that made them."""

import json
import sys
import types

import numpy as np
import pytest

from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.streaming import AgentError, AgentPipeline, simulate
from support.agents import Fragile, Scheduled

SCRIPT = """
from pathlib import Path
import imported_first
from speechgauge.streaming import GenericAgent, ReadAction, WriteAction

WAIT = 100

class Agent(GenericAgent):
    def __init__(self, config, diary):
        beside = Path(__file__).with_name("beside.txt")
        self.wait = WAIT + int(Path(config).read_text()) + int(beside.read_text())
        self.diary = diary

    def policy(self, states):
        import imported_late
        if len(states.source) < 16 * (self.wait + imported_first.WAIT + imported_late.WAIT):
            return ReadAction()
        with open(self.diary, "a") as diary:
            diary.write("wrote\\n")
        return WriteAction("hello", finished=True)
"""
FILES = {
    "agent.py": SCRIPT,
    "imported_first.py": "WAIT = 100",
    "imported_late.py": "WAIT = 100",
    "config.txt": "100",
    "beside.txt": "100",
}
IN_A_NOTEBOOK = """
from speechgauge.streaming import GenericAgent, ReadAction, WriteAction
WAIT, WORDS = 1600, {"first": "hello"}

def is_early(states):
    return len(states.source) < WAIT

class Agent(GenericAgent):
    ending = "!"

    def policy(self, states):
        return ReadAction() if is_early(states) else WriteAction(WORDS["first"] + self.ending, True)
"""


@pytest.fixture
def run(command, wavs, tmp_path, monkeypatch):
    """Runs the command as a new process would: the agent's modules are imported afresh."""
    for name, text in {**FILES, "diary.txt": ""}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def simulated(*more):
        done = command(
            *("simulate", "--agent-script", tmp_path / "agent.py", "--output", tmp_path / "out"),
            *("--source", tmp_path / "sources", "--segment-size", 100),
            *(f"--agent-option={name}={tmp_path / name}.txt" for name in ("config", "diary")),
            *more,
        )
        for name in ("imported_first", "imported_late", "user_agent"):
            sys.modules.pop(name, None)
        return done

    return simulated


def delays(tmp_path):
    lines = (tmp_path / "out/instances.log").read_text().splitlines()
    return [json.loads(line)["delays"][0] for line in lines]


def edit(file):
    file.write_text(file.read_text().replace("100", "300"))


@pytest.mark.parametrize(
    ("spelled", "name", "counts"),
    [
        ('"conf", "k.json"', "conf/k.json", True),
        ('"conf"', "conf/k.json", True),
        ('"conf", "en"', "conf/en/k.json", True),
        ('"big", "k.json"', "big/k.json", True),
        ('"big"', "big/k.json", False),
        ('".", "..", "", "/", "out", "out/", "conf/..", "simulation.json"', "k.json", False),
    ],
)
def test_a_folder_that_the_script_names_counts_unless_it_is_big_or_busy(
    run, tmp_path, spelled, name, counts
):
    for file in [name, "conf/other.json", *(f"big/{number}.wav" for number in range(100))]:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text("100")
    (tmp_path / "agent.py").write_text(f"{SCRIPT}\nPARTS = [{spelled}]\n")
    assert run().code == run().code == run("--overwrite").code == run().code == 0
    edit(tmp_path / name)
    assert (f"has since changed: see {tmp_path / name}." in run().err) == counts


@pytest.mark.parametrize("name", FILES)
def test_an_edit_to_any_of_the_agents_files_is_refused(run, tmp_path, name):
    assert run().code == 0
    assert "3 of 3 utterances were already done" in run().err
    edit(tmp_path / name)
    refused = run()
    assert refused.code == 2
    assert f"has since changed: see {tmp_path / name}." in refused.err
    assert "--overwrite" in refused.err
    assert delays(tmp_path) == [500] * 3
    assert run("--overwrite").code == run().code == 0
    assert delays(tmp_path) == [700] * 3


def test_shards_of_two_agents_are_not_joined_unless_the_user_says_so(run, tmp_path):
    assert run("--shard", "1/2").code == 0
    edit(tmp_path / "imported_late.py")
    assert "--resume" in run("--shard", "2/2").err
    assert run("--shard", "2/2", "--resume").code == run().code == 0
    assert delays(tmp_path) == [500, 700, 500]


def test_another_argument_is_refused(run, tmp_path):
    run()
    assert "were made with agent" in run(f"--agent-option=diary={tmp_path / 'other'}").err


def test_a_folder_with_no_record_of_the_code_scores_and_is_resumed_on_request(
    run, command, tmp_path
):
    run()
    file = tmp_path / "out/simulation.json"
    record = json.loads(file.read_text())
    kept = ("agent", "task", "segment_size", "latency_unit", "lockstep")
    file.write_text(json.dumps({name: record[name] for name in kept}))
    assert command("score", "--traces", tmp_path / "out", "--json").scores["start_offset"] == 500
    assert "whose code was not recorded" in run().err
    assert "3 of 3 utterances were already done" in run("--resume").err


def from_a_notebook(source):
    namespace = {"__name__": "notebook"}
    exec(source, namespace)
    return namespace["Agent"]()


@pytest.mark.parametrize(
    ("old", "new"), [("1600", "3200"), ("hello", "bye"), ("< WAIT", "<= WAIT"), ('"!"', '"?"')]
)
def test_code_that_is_in_no_file_is_compared(wavs, tmp_path, old, new):
    first = simulate(from_a_notebook(IN_A_NOTEBOOK), wavs, output=tmp_path)
    with pytest.warns(SpeechgaugeWarning, match="Kept 3 traces"):
        assert simulate(from_a_notebook(f"\n\n{IN_A_NOTEBOOK}"), wavs, output=tmp_path) == first
    with pytest.raises(InputError, match=r"has since changed: see its code\..*overwrite=True"):
        simulate(from_a_notebook(IN_A_NOTEBOOK.replace(old, new)), wavs, output=tmp_path)


def holding(value):
    agent = Scheduled()
    agent.held = value
    return agent


@pytest.mark.parametrize(
    ("make", "part"),
    [
        (lambda n: Scheduled([(n, "a")]), "schedule"),
        (lambda n: AgentPipeline([Scheduled([(n, "a")])]), "pipeline"),
        (lambda n: holding(np.full(3, n)), "held"),
        (lambda n: holding(types.SimpleNamespace(wait={n})), "held"),
        (lambda n: holding(lambda: n), "held"),
    ],
)
def test_the_values_of_an_agent_are_compared(wavs, tmp_path, make, part):
    first = simulate(make(100), wavs, output=tmp_path)
    with pytest.warns(SpeechgaugeWarning, match="Kept 3 traces"):
        assert simulate(make(100), wavs, output=tmp_path) == first
    with pytest.raises(InputError, match=f"has since changed: see its .*attribute {part}"):
        simulate(make(200), wavs, output=tmp_path)


def test_an_agent_goes_on_with_what_its_own_run_changed_and_nothing_else(wavs, tmp_path):
    agent, output = Fragile(tmp_path / "trap"), tmp_path / "out"
    agent.trap.touch()
    with pytest.raises(AgentError, match="keeps 1 trace"):
        simulate(agent, wavs, output=output)
    agent.trap.unlink()
    with pytest.warns(SpeechgaugeWarning, match="Kept 1 trace"):
        assert len(simulate(agent, wavs, output=output)) == 3
    agent.schedule = [(100, "a")]
    with pytest.raises(InputError, match="attribute schedule"):
        simulate(agent, wavs, output=output)


def test_an_agent_that_cannot_be_compared_is_resumed_on_request(wavs, tmp_path):
    agent = holding(np.random.default_rng(0))
    first = simulate(agent, wavs, output=tmp_path)
    with pytest.raises(InputError, match=r"its Generator cannot be compared.*resume=True"):
        simulate(agent, wavs, output=tmp_path)
    with pytest.warns(SpeechgaugeWarning, match="Kept 3 traces"):
        assert simulate(agent, wavs, output=tmp_path, resume=True) == first


def test_an_unfinished_simulation_is_not_scored_as_a_whole_one(command, wavs, tmp_path):
    (tmp_path / "trap").touch()
    with pytest.raises(AgentError):
        simulate(Fragile(tmp_path / "trap"), wavs, output=tmp_path / "out")
    words = ("score", "--traces", tmp_path / "out", "--json")
    refused = command(*words)
    assert refused.code == 2
    assert "item 2: traces is not in" in refused.err
    assert command(*words, "--set", "on_error=skip").scores["simul_latency_skipped"] == 2
