import json
import signal
import subprocess
import sys

import pytest

from support.samples import ROOT

AGENTS = ROOT / "tests/support/agents.py"
REFERENCES = ["one two three four", "", "one two three five"]


@pytest.fixture
def words(wavs, tmp_path):
    (tmp_path / "source.txt").write_text("\n".join(wavs))
    (tmp_path / "target.txt").write_bytes("\r\n".join(REFERENCES).encode("utf-8-sig"))
    return [
        *("simulate", "--agent-script", AGENTS, "--output", tmp_path / "out"),
        *("--source", tmp_path / "source.txt", "--target", tmp_path / "target.txt"),
    ]


@pytest.fixture
def fragile(words, tmp_path):
    (tmp_path / "trap").touch()
    return [*words, "--agent-class", "Fragile", "--agent-option", f"trap={tmp_path / 'trap'}"]


def logged(tmp_path, name="instances.log"):
    return [json.loads(line) for line in (tmp_path / "out" / name).read_bytes().splitlines()]


def require_whole_log(tmp_path):
    traces = logged(tmp_path)
    assert [trace["index"] for trace in traces] == [0, 1, 2]
    assert [trace["reference"] for trace in traces] == REFERENCES
    assert [trace["delays"] for trace in traces] == [[500] * 3 + [n] for n in (1000, 2000, 1500)]


def test_its_log_is_scored(command, words, tmp_path):
    assert command(*words, "--agent-class", "Scheduled", "--timelines").code == 0
    require_whole_log(tmp_path)
    assert "one two three" in (tmp_path / "out/visual/2.svg").read_text()
    log = tmp_path / "out/instances.log"
    scores = command("score", "--traces", log, "--metrics", "simul_latency", "--json").scores
    assert (scores["start_offset"], scores["end_offset"]) == (500, 0)
    # Sources of 1, 2 and 1.5 s lag by 250, 125 and 187.5 ms.
    assert scores["al"] == pytest.approx(187.5)


def test_blank_lines_after_the_last_reference_are_no_items(command, words, tmp_path):
    (tmp_path / "target.txt").write_text("\n".join(REFERENCES) + "\n\n \n")
    assert command(*words, "--agent-class", "Scheduled").code == 0
    require_whole_log(tmp_path)


def test_a_folder_pairs_with_lines_only_if_the_user_says_so(command, words, tmp_path):
    for number, name in enumerate("abc"):
        (tmp_path / f"sources/{number}.wav").rename(tmp_path / f"sources/{name}.wav")
    words += ["--agent-class", "Scheduled", "--source", tmp_path / "sources"]
    assert "give --in-order" in command(*words).err
    assert command(*words, "--in-order").code == 0
    require_whole_log(tmp_path)


def test_speech_from_a_manifest_is_scored(command, wavs, tmp_path):
    (tmp_path / "m.csv").write_text("id,audio\nfirst,sources/0.wav\n")
    agent = ("--agent-script", AGENTS, "--agent-class", "Speaking", "--task", "s2s")
    assert command("simulate", tmp_path / "m.csv", *agent, "--output", tmp_path / "out").code == 0
    assert logged(tmp_path)[0]["id"] == "first"
    log = tmp_path / "out/instances.log"
    scores = command("score", "--traces", log, "--metrics", "simul_latency", "--json").scores
    assert (scores["end_offset"], scores["discontinuity_sum"]) == (500, 500)


def test_a_failure_is_one_message_and_keeps_the_rest(command, fragile, wavs, tmp_path):
    failed = command(*fragile)
    assert failed.code == 1
    assert f"utterance 1 ({wavs[1]})" in failed.err
    assert f"RuntimeError: out of memory ({AGENTS}, line" in failed.err
    assert len(logged(tmp_path)) == 1


def test_it_resumes_after_a_kill(command, fragile, tmp_path):
    fragile += ["--agent-option", "kill=true"]
    killed = subprocess.run([sys.executable, "-m", "speechgauge", *fragile], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    [first] = logged(tmp_path)
    (tmp_path / "trap").unlink()
    assert "1 of 3 utterances were already done" in command(*fragile).err
    require_whole_log(tmp_path)
    assert logged(tmp_path)[0] == first


def test_the_last_shard_joins_the_logs(command, words, tmp_path):
    words += ["--agent-class", "Scheduled"]
    assert "2 utterances left" in command(*words, "--shard", "2/2").err
    assert not (tmp_path / "out/instances.log").exists()
    assert command(*words, "--shard", "1/2").code == 0
    require_whole_log(tmp_path)
    assert "3 of 3 utterances were already done" in command(*words).err


@pytest.mark.slurm
def test_slurm_reruns_only_the_shard_that_failed(command, fragile, tmp_path):
    failed = command(*fragile, "--slurm", 2, "--overwrite")
    assert failed.code == 1
    assert "out of memory" in failed.err
    kept = logged(tmp_path, "shards/instances.1-of-2.log")
    (tmp_path / "trap").unlink()
    assert "Submitted 1 of 2 shards" in command(*fragile, "--slurm", 2).err
    require_whole_log(tmp_path)
    assert logged(tmp_path)[::2] == kept


@pytest.mark.slurm
def test_slurm_replaces_the_old_traces_when_every_shard_is_done(command, words, fragile, tmp_path):
    command(*words, "--agent-class", "Scheduled", "--lockstep")
    old = logged(tmp_path)
    assert command(*fragile, "--slurm", 2, "--overwrite").code == 1
    assert logged(tmp_path) == old
    (tmp_path / "trap").unlink()
    assert "Submitted 1 of 2 shards" in command(*fragile, "--slurm", 2).err
    require_whole_log(tmp_path)


def test_shards_go_on_with_an_overwrite_that_failed(command, words, fragile, tmp_path):
    command(*words, "--agent-class", "Scheduled", "--lockstep")
    old = logged(tmp_path)
    assert command(*fragile, "--overwrite").code == 1
    (tmp_path / "trap").unlink()
    command(*fragile, "--shard", "1/2")
    assert "without --shard replaces the old" in command(*fragile, "--shard", "2/2").err
    assert logged(tmp_path) == old
    assert "3 of 3 utterances were already done" in command(*fragile).err
    require_whole_log(tmp_path)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "several agents: Scheduled, Fragile, Speaking"),
        (["--agent-class", "Sheduled"], "Did you mean 'Scheduled'?"),
        (["--agent-script", "absent.py"], "absent.py does not exist"),
        (["--agent-script", ROOT / "Makefile"], "SyntaxError"),
        (["--agent-option", "trap"], "takes name=value"),
        (["--segment-size", "nan"], "positive number"),
        (["--shard", "1/2", "--overwrite"], "other shards"),
        (["--target", ROOT / "LICENSE"], "differ in length"),
    ],
)
def test_bad_input_exits_2(command, words, more, message):
    finished = command(*words, *more)
    assert finished.code == 2
    assert message in finished.err


def test_a_mistyped_class_deletes_nothing(command, words, tmp_path):
    command(*words, "--agent-class", "Scheduled")
    assert command(*words, "--agent-class", "Absent", "--overwrite").code == 2
    require_whole_log(tmp_path)
