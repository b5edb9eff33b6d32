"""Replaces a simulation many times, each time with a kill or a full disk at a later write.

    interrupted.py kill|full OLD COPIES SOURCE...

It leaves a copy of the folder OLD for each write under COPIES, as that interruption left it.
"""

import itertools
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from speechgauge.streaming import simulate
from support.agents import Scheduled, tone

CHANGES = ("os.rename", "os.remove", "os.truncate", "os.mkdir", "os.rmdir")


def new_agent():
    return Scheduled([(400, tone(0.1, 16000))])


def interrupt_at(number, fault, note):
    writes = itertools.count(1)

    def watch(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (opens_to_write or event in CHANGES) and next(writes) == number:
            note.touch()
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            # From here on, a write stops after a few bytes and fails.
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    sys.addaudithook(watch)


def main(fault, old, copies, *sources):
    sys.dont_write_bytecode = True
    for number in itertools.count(1):
        folder, note = Path(copies, str(number)), Path(copies, f"{number}.interrupted")
        shutil.copytree(old, folder)
        if not (child := os.fork()):
            try:
                interrupt_at(number, fault, note)
                simulate(new_agent(), sources, task="s2s", output=folder, overwrite=True)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        if not note.exists():
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
