"""A kill or a full disk at every write of every command that changes a run."""

import errno
import gc
import itertools
import json
import os
import shutil
import sys
import traceback
from pathlib import Path

import pytest

import speechgauge
from speechgauge.cli.main import main
from speechgauge.core.errors import SpeechgaugeError
from speechgauge.engine import chunks

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning"),
]

KILLED, NOT_REACHED, CRASHED = 70, 71, 72
TAKING_ROOM, FREEING_ROOM = ("open", "os.mkdir", "os.link", "os.rename"), ("os.remove", "os.rmdir")
QUICK = "--set=confidence=false"
OLD = f"score old.jsonl --metrics cjk_bleu,error_rate {QUICK}"
NEW = f"score new.jsonl --metrics error_rate,cjk_chrf {QUICK}"
IN_PYTHON = {"metrics": "error_rate,cjk_chrf", "confidence": False, "progress": False}
USERS_FILES = [".lock", "notes.txt", "parts/mine/a.rows", "items/mine.jsonl", "rows/.mine.tmp"]


def shards(command, folders):
    return [f"{command} --shard {at}/2 --output {own}" for at, own in enumerate(folders, 1)]


# What is run first, and the change to the folder called run.
CHANGES = {
    "add a metric": ([f"{OLD} --output run"], "score run --metrics cjk_chrf --output run"),
    "a first run": ([], f"{NEW} --output run"),
    "overwrite": ([f"{OLD} --output run"], f"{NEW} --output run --overwrite"),
    "name one more metric": (
        [f"{OLD} --output run"],
        f"{OLD} --metrics cjk_bleu,error_rate,cjk_chrf --output run",
    ),
    "new settings": ([f"{OLD} --output run"], f"{OLD} --by speaker --output run"),
    "a shard": (
        [f"{OLD} --shard 1/2 --output run"],
        f"{NEW} --shard 1/2 --output run --overwrite",
    ),
    "merge": ([f"{OLD} --output run", *shards(NEW, "ab")], "merge a b --output run --overwrite"),
    "merge in place": ([f"{OLD} --output run"], "merge run --by speaker --output run"),
    # Each worker is "a shard" above, so these have done their part.
    "devices": (
        [f"{OLD} --output run", *shards(NEW, ["run/shards/1-of-2", "run/shards/2-of-2"])],
        f"{NEW} --devices cpu,cpu --output run --overwrite",
    ),
    "save": (
        [f"{OLD} --output run", f"{NEW} --output other"],
        lambda: speechgauge.open_run("other").save("run", overwrite=True),
    ),
    "overwrite in Python": (
        [f"{OLD} --output run"],
        lambda: speechgauge.score("new.jsonl", output="run", overwrite=True, **IN_PYTHON),
    ),
    "add in Python": (
        [f"{OLD} --output run"],
        lambda: speechgauge.score(speechgauge.open_run("run"), "cjk_chrf", output="run"),
    ),
}


def perform(change):
    if isinstance(change, str):
        return main(change.split())
    try:
        change()
    except SpeechgaugeError:
        return 1
    return 0


def with_fault(change, fault, number):
    """The exit code of a child whose write with this number, from 0, meets the fault."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    # A collection would copy every page of the parent.
    gc.freeze()
    writes, folder, code = itertools.count(), str(Path("run").absolute()), CRASHED

    def meet(*, takes_room, torn=None):
        if next(writes) < number:
            return
        if torn is not None:
            os.ftruncate(torn, os.fstat(torn).st_size // 2)
        if fault == "kill":
            os._exit(KILLED)
        if takes_room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def watch(event, arguments):
        if event not in TAKING_ROOM + FREEING_ROOM or isinstance(arguments[0], int):
            return
        path = Path(os.fsdecode(arguments[0])).absolute()
        only_reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        is_there = event == "os.mkdir" and path.exists()
        if path.is_relative_to(folder) and not (only_reads or is_there):
            meet(takes_room=event in TAKING_ROOM)

    try:
        sys.addaudithook(watch)
        os.fsync = lambda descriptor: meet(takes_room=True, torn=descriptor)
        code = perform(change)
        if next(writes) <= number:
            code = NOT_REACHED
    except Exception:  # noqa: BLE001
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(code)


def whole_run():
    """All that a reader gets of the run, or None if there is no finished one."""
    try:
        run = speechgauge.open_run("run")
    except speechgauge.InputError as error:
        assert "damaged" not in str(error)
        return None
    items = {name: list(run.items(name)) for name in run.tables}
    return json.dumps([run.description.to_json(), run.document, run.corpus.columns, items])


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        pytest.param(*case, marks=[] if case == ("new settings", "kill") else [pytest.mark.slow])
        for case in itertools.product(CHANGES, ["kill", "full disk"])
    ],
)
def test_the_old_run_or_the_new_one_is_left_whole(corpus, files, monkeypatch, name, fault):
    monkeypatch.setattr(chunks, "_TEXT_CHUNK", 3)
    for manifest, rows in {"old.jsonl": corpus(4), "new.jsonl": corpus(5, seed=1)}.items():
        Path(manifest).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    preparations, change = CHANGES[name]
    Path("run").mkdir()
    assert not any(map(perform, preparations))
    mine = USERS_FILES if preparations else USERS_FILES[:2]
    for path in (Path("run", own) for own in mine):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    shutil.copytree("run", "before")
    old = whole_run()
    assert perform(change) == 0
    new, finished = whole_run(), files("run")
    assert all(finished[own] == b"mine" for own in mine)
    left = set()
    for number in itertools.count():
        shutil.rmtree("run")
        shutil.copytree("before", "run")
        code = with_fault(change, fault, number)
        if code == NOT_REACHED:
            break
        assert code == KILLED if fault == "kill" else code in (0, 1), number
        found, is_committing = whole_run(), Path("run/.speechgauge-commit").exists()
        assert found == new if code == 0 else found in (old, new), number
        if old:
            assert "wer" in json.loads(Path("run/scores.json").read_bytes())["scores"], number
        if found and (is_committing or found not in left):
            assert perform("compare run run --common-items --keys wer") == 0, number
            assert perform("report run") == 0, number
        left.add(found)
        # The same command completes the change, and leaves nothing behind.
        assert perform(change) == 0, number
        assert files("run") == finished, number
    assert left == {old, new} and number > 10
