"""``speechgauge demo``: the real commands, on the examples that ship with the package."""

import argparse
import io
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from speechgauge.api.scoring import score
from speechgauge.audio.cells import read_clip
from speechgauge.cli.display import output_console
from speechgauge.cli.main import main
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, ModelError, OptionError
from speechgauge.core.progress import say
from speechgauge.core.wording import printable
from speechgauge.demo.captions import LiveCaptions
from speechgauge.demo.systems import write_systems
from speechgauge.inputs.columns.manifest import read_manifest
from speechgauge.metrics.recognition.cer_consistency import CerConsistency
from speechgauge.metrics.recognition.edits import EditFormula
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.streaming.simulator import simulate

_EXAMPLES = Path(__file__).parents[1] / "demo"
_CAPTION_STEP_MS = 1000
_MARK = ".speechgauge-demo"
# Metrics whose weights come in a package: that package, and the extra that installs it.
_OPTIONAL = {"speaker_sim": ("resemblyzer", "resemblyzer"), "dnsmos": ("speechmos", "dnsmos")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        metavar="DIR",
        default="speechgauge-demo",
        help="where the runs and the report go; else speechgauge-demo",
    )
    parser.add_argument(
        "--asr-model", metavar="M", default="openai/whisper-base", help="a Hub id or a local path"
    )


def run(arguments: argparse.Namespace) -> int:
    demo = _Demo(_claimed(Path(arguments.output)))
    demo.translation()
    demo.recognition()
    try:
        demo.speech(arguments.asr_model)
    except ModelError as error:
        say(f"error: The speech was not scored. {error}")
        demo.codes.append(1)
    demo.reports()
    return max(demo.codes)


def _claimed(folder: Path) -> Path:
    """The demo replaces what it wrote before, so it must have the folder to itself."""
    if folder.exists() and not (folder / _MARK).exists() and any(folder.iterdir()):
        raise OptionError(
            f"{folder} has files that the demo could replace. Give --output a new or empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    return folder


class _Demo:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The old and the new system's runs, by their task.
        self.pairs: dict[str, list[Path]] = {}
        self.codes: list[int] = []
        self._console = output_console()

    def command(self, *words: object) -> bool:
        self.codes.append(main([str(word) for word in words]))
        return self.codes[-1] == 0

    def score(self, name: str, *words: object) -> bool:
        return self.command("score", *words, "--output", self.folder / name, "--overwrite")

    def two_systems(self, task: str, old: Path, new: Path, *words: object) -> None:
        """Shows the new system's scores, and then how they differ from the old one's."""
        if not self.score(task, new, *words):
            return
        with redirect_stdout(io.StringIO()):
            scored = self.score(f"{task}-old", old, *words)
        if scored:
            self.pairs[task] = [self.folder / f"{task}-old", self.folder / task]
            self._console.print()
            self.command("table", *self.pairs[task], "--names", "old,new")

    def reports(self) -> None:
        """The last task that was scored has report.html."""
        for task, runs in self.pairs.items():
            page = self.folder / f"{'report' if task == [*self.pairs][-1] else task}.html"
            title = f"The speechgauge demo: two {task} systems"
            self.command("report", *runs, "--names", "old,new", "--output", page, "--title", title)

    def heading(self, title: str, explanation: str) -> None:
        self._console.print(f"\n{title}", style="bold underline")
        self._console.print(f"{printable(explanation)}\n")

    def translation(self) -> None:
        self.heading(
            "Translation",
            "A new system against an old one. Chinese and Japanese each have their own tokenizer.",
        )
        systems = (_EXAMPLES / "old_translations.tsv", _EXAMPLES / "translations.tsv")
        metrics = ("--metrics", "cjk_bleu,cjk_chrf", "--set", "word_order=0")
        self.two_systems("translation", *systems, *metrics)

    def recognition(self) -> None:
        self.heading(
            "Speech recognition",
            "2018年 for 二零一八年 and 天氣 for 天气 are no errors. "
            "On readings, nor is きょう for 今日.",
        )
        self.score("recognition", _EXAMPLES / "transcripts.tsv", "--metrics", "error_rate")

    def speech(self, asr_model: str) -> None:
        self.heading(
            "Speech synthesis",
            f"Two systems, heard by {asr_model}. The old one hisses, clips and stops short. The "
            "new one is clean, but its last clip has the wrong words and the wrong voice.",
        )
        options = CerConsistency.with_defaults({"lang": "en", "asr_model": asr_model})
        recogniser = get_recogniser(options)
        old, new = write_systems(_EXAMPLES / "clips", self.folder / "speech")
        corpus = read_manifest(new)
        self._show_transcripts(recogniser, corpus)
        metrics = ["cer_consistency", "duration_ratio", "audio_faults"]
        for metric, (package, extra) in _OPTIONAL.items():
            if find_spec(package):
                metrics.append(metric)
            else:
                say(f"note: With the {extra} extra installed, the demo also scores {metric}.")
        settings = ("--set", f"asr_model={asr_model}", "--set", "speaker_model=resemblyzer")
        words = ("--lang", "en", "--metrics", ",".join(metrics), *settings)
        self.two_systems("synthesis", old, new, *words)
        self._streaming(get_recogniser({**options, "cache": False}), corpus)

    def _streaming(self, recogniser: Recogniser, corpus: Corpus) -> None:
        """Uncached, as the log records how long the recogniser takes."""
        self.heading("Streaming", "Live captions of two of those clips, a second at a time.")
        logs = self.folder / "captions"
        clips, texts = corpus.columns["audio"][:2], corpus.columns["text"][:2]
        agent = LiveCaptions(recogniser)
        simulate(agent, clips, texts, output=logs, segment_size=_CAPTION_STEP_MS, overwrite=True)
        folder = self.folder / "streaming"
        scores = score(
            traces=logs / "instances.log",
            metrics="simul_latency",
            lang="en",
            output=folder,
            overwrite=True,
        ).by_key
        lags = (f"{key.upper()} {scores[key].value:.0f} ms" for key in ("laal", "atd"))
        factor = scores["rtf"].value
        self._console.print(f"Latency: {', '.join(lags)}, real-time factor {factor:.2f}\n")

    def _show_transcripts(self, recogniser: Recogniser, corpus: Corpus) -> None:
        formula = EditFormula({**recogniser.options, "keywords": None}, {})
        clips = [read_clip(cell, {}) for cell in corpus.columns["audio"]]
        for text, heard in zip(
            corpus.columns["text"], recogniser.loop().outputs(clips), strict=True
        ):
            if isinstance(heard, BadItem):
                raise heard
            rate = formula.rate("wer", formula.row(text, heard["text"]).values)
            self._console.print(f"  text   {text}")
            verdict = f"  heard  {printable(heard['text'])}  (WER {rate:.0%})\n"
            self._console.print(verdict, style="red" if rate else "green")
