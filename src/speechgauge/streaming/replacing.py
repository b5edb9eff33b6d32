"""Starting again in a folder. The new traces are made aside, and then take the old ones' place.

Wherever that is cut short, ``instances.log`` is whole, old or new, and names its own speech.
"""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from speechgauge.core.files import write_atomically
from speechgauge.latency.drawing import is_timeline
from speechgauge.streaming.logs import LogFolder, parsed, whole_lines

_ASIDE = ".new-traces"
# The old simulation's files. Once this list is there, the new one is whole, and is to take over.
_OBSOLETE = "obsolete.json"


def aside(folder: LogFolder) -> LogFolder:
    """Its speech is in no folder called wavs, for which a reader would take the old one."""
    return LogFolder(folder.path / _ASIDE, folder.shard, speech="")


def discard_aside(folder: LogFolder) -> None:
    new = aside(folder)
    if new.path.exists():
        # Without its record, what a kill leaves of it is never taken up.
        new.record_file.unlink(missing_ok=True)
        shutil.rmtree(new.path)


def own_files(folder: LogFolder, picture_suffixes: Sequence[str] = ("svg",)) -> list[Path]:
    """The logs, and the speech and pictures of their traces. A user's other files are not these."""
    files = folder.logs()
    lines = (line for log in folder.logs() for line in whole_lines(log))
    for trace in filter(None, map(parsed, lines)):
        index = trace["index"]
        if "durations" in trace:
            files.append(folder.wav(index))
        if is_timeline(folder.picture(index, "svg")):
            files += [folder.picture(index, suffix) for suffix in picture_suffixes]
    return [file for file in dict.fromkeys(files) if file.is_file()]


def take_over(folder: LogFolder, obsolete: Sequence[Path]) -> None:
    names = [str(file.relative_to(folder.path)) for file in obsolete if file != folder.log]
    write_atomically(aside(folder).path / _OBSOLETE, json.dumps(names).encode())
    finish_taking_over(folder)


def finish_taking_over(folder: LogFolder) -> None:
    """Each step can be taken twice, so the next simulation ends what a kill cut short."""
    new = aside(folder)
    obsolete, record = new.path / _OBSOLETE, new.record()
    if record is None or not obsolete.exists():
        return
    traces = list(new.traces().values())
    folder.record_file.unlink(missing_ok=True)
    folder.write_log(traces)
    for name in json.loads(obsolete.read_bytes()):
        (folder.path / name).unlink(missing_ok=True)
    for trace in traces:
        if "durations" in trace:
            write_atomically(folder.wav(trace["index"]), new.wav(trace["index"]).read_bytes())
            trace["prediction"] = str(folder.wav(trace["index"]))
    folder.write_log(traces)
    folder.write_config(record["task"])
    folder.write_record(record)
    discard_aside(folder)
