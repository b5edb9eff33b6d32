"""``speechgauge demo``: the real commands, on the examples that ship with the package."""

import argparse
import contextlib
import io
import json
from importlib.util import find_spec
from pathlib import Path

from speechgauge.audio.cells import read_clip
from speechgauge.cli.display import output_console, say
from speechgauge.cli.main import main
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, ModelError
from speechgauge.core.options.table import with_defaults
from speechgauge.demo.captions import LiveCaptions
from speechgauge.io.manifest import read_manifest
from speechgauge.metrics.edits import EditFormula
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.streaming.simulator import simulate

_EXAMPLES = Path(__file__).parents[1] / "demo"
_SPEECH = _EXAMPLES / "clips" / "manifest.tsv"
_CAPTION_STEP_MS = 1000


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
    demo = _Demo(Path(arguments.output))
    demo.text()
    try:
        demo.speech(arguments.asr_model)
    except ModelError as error:
        say(f"error: The speech was not scored. {error}")
        demo.codes.append(1)
    if demo.runs:
        page = demo.folder / "report.html"
        demo.command("report", *demo.runs, "--output", page, "--title", "The speechgauge demo")
    return max(demo.codes)


class _Demo:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs: list[Path] = []
        self.codes: list[int] = []
        self._console = output_console()

    def command(self, *words: object) -> int:
        self.codes.append(main([str(word) for word in words]))
        return self.codes[-1]

    def score(self, name: str, *words: object) -> None:
        folder = self.folder / name
        if self.command("score", *words, "--output", folder, "--overwrite") == 0:
            self.runs.append(folder)

    def heading(self, title: str, explanation: str) -> None:
        self._console.print(f"\n{title}", style="bold underline")
        self._console.print(f"{explanation}\n")

    def text(self) -> None:
        self.heading("Translation", "Chinese and Japanese, each with its own tokenizer.")
        metrics = ("--metrics", "cjk_bleu,cjk_chrf", "--set", "word_order=0")
        self.score("translation", _EXAMPLES / "translations.tsv", *metrics)
        self.heading(
            "Speech recognition",
            "2018年 for 二零一八年 and 天氣 for 天气 are no errors. "
            "On readings, nor is きょう for 今日.",
        )
        self.score("recognition", _EXAMPLES / "transcripts.tsv", "--metrics", "error_rate")

    def speech(self, asr_model: str) -> None:
        self.heading(
            "Speech synthesis",
            f"Four clips, heard by {asr_model}. The last has the wrong words and the wrong voice.",
        )
        options = with_defaults({"lang": "en", "asr_model": asr_model})
        recogniser, corpus = get_recogniser(options), read_manifest(_SPEECH)
        self._show_transcripts(recogniser, corpus)
        metrics = ["cer_consistency", "duration_ratio"]
        if find_spec("resemblyzer"):
            metrics.append("speaker_sim")
        else:
            say("note: With the resemblyzer extra installed, the demo also scores speaker_sim.")
        settings = ("--set", f"asr_model={asr_model}", "--set", "speaker_model=resemblyzer")
        self.score("synthesis", _SPEECH, "--lang", "en", "--metrics", ",".join(metrics), *settings)
        self._streaming(get_recogniser({**options, "cache": False}), corpus)

    def _streaming(self, recogniser: Recogniser, corpus: Corpus) -> None:
        """Uncached, as the log records how long the recogniser takes."""
        self.heading("Streaming", "Live captions of two of those clips, a second at a time.")
        logs = self.folder / "captions"
        clips, texts = corpus.columns["audio"][:2], corpus.columns["text"][:2]
        agent = LiveCaptions(recogniser)
        simulate(agent, clips, texts, output=logs, segment_size=_CAPTION_STEP_MS, overwrite=True)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            flags = ("--lang", "en", "--metrics", "simul_latency", "--json")
            self.score("streaming", "--traces", logs / "instances.log", *flags)
        if self.codes[-1] == 0:
            scores = json.loads(printed.getvalue())["scores"]
            lags = (f"{key.upper()} {scores[key]:.0f} ms" for key in ("laal", "atd"))
            self._console.print(
                f"Latency: {', '.join(lags)}, real-time factor {scores['rtf']:.2f}\n"
            )

    def _show_transcripts(self, recogniser: Recogniser, corpus: Corpus) -> None:
        formula = EditFormula(recogniser.options)
        clips = [read_clip(cell, {}) for cell in corpus.columns["audio"]]
        for text, heard in zip(corpus.columns["text"], recogniser.transcribe(clips), strict=True):
            if isinstance(heard, BadItem):
                raise heard
            rate = formula.rate("wer", formula.row(text, heard["text"]).values)
            self._console.print(f"  text   {text}")
            verdict = f"  heard  {heard['text']}  (WER {rate:.0%})\n"
            self._console.print(verdict, style="red" if rate else "green")
