"""A Space's time to answer, and its memory: ``python benchmarks/spaces.py [NAME...]``.

The overview's Space is built, started on two cores, and asked to score each module's examples.
So all its models end up in one process, where two modules share a model's outputs too.
Run it twice: the first run downloads the models.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gradio_client import Client, handle_file
from timing import figure, heading

from speechgauge.app.examples import examples_for
from speechgauge.hub.building import build_space, write_space
from speechgauge.metrics.registry import list_metrics, scorer_class

CORES = 2


def time_examples(visitor, name, clips):
    """Seconds for each example, or None if the model cannot be had."""
    scorer, seconds = scorer_class(name), []
    for example in examples_for(scorer, clips).values():
        values = [
            handle_file(example[wanted.name])
            if wanted.kind.name == "audio"
            else example.get(wanted.name)
            for wanted in scorer.inputs
        ]
        lang = [example.get("lang", "auto")] if scorer.language_from else []
        start = time.perf_counter()
        result = visitor.predict(*values, *lang, api_name=f"/{name}")[0]
        if "data-key" not in result:
            return None
        seconds.append(time.perf_counter() - start)
    return seconds


def main():
    names = sys.argv[1:] or [name for name in list_metrics() if scorer_class(name).uses_model]
    heading("The demos of a Space")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as temporary:
        space = Path(temporary, "space")
        write_space(build_space("overview", "ORG"), space)
        environment = {
            **os.environ,
            "OMP_NUM_THREADS": str(CORES),
            "HF_MODULES_CACHE": temporary,
            "GRADIO_SERVER_NAME": "127.0.0.1",
        }
        log = Path(temporary, "log")
        with log.open("w") as output:
            server = subprocess.Popen(
                [sys.executable, space / "app.py"], env=environment, stderr=output
            )
        try:
            while not (address := re.search(r"at (http://\S+)", log.read_text())):
                if server.poll() is not None:
                    raise SystemExit(log.read_text())
                time.sleep(0.2)
            visitor = Client(address[1], verbose=False)
            for name in names:
                if (seconds := time_examples(visitor, name, space / "clips")) is None:
                    print(f"  {name}: not scored, as its model could not be loaded")
                    continue
                figure(f"{name}: the first answer, which loads the model", seconds[0], "s")
                figure(f"{name}: the slowest later answer", max(seconds[1:]), "s")
            visitor.close()
        finally:
            server.kill()
            server.wait()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    figure("peak memory", peak, "GB", "under 16")


if __name__ == "__main__":
    main()
