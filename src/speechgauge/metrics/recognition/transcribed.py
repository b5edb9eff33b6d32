"""What the metrics that listen through a speech recogniser share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from speechgauge.core.errors import BadItem, OptionError, counted, worded
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Options
from speechgauge.core.scorer import Item, Note, Scorer, each_item
from speechgauge.models.asr.backends import get_transcriber
from speechgauge.models.asr.own_function import OwnRecogniser
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.models.outputs import Output
from speechgauge.text.languages import UNKNOWN


class RecognisingScorer(Scorer):
    """Its recogniser is told the language."""

    lead = 3
    uses_model = True

    @classmethod
    def has_language_rules(cls, options: Options, values: Mapping[str, Sequence[Any]]) -> bool:
        return True

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        if options["lang"] == UNKNOWN:
            raise OptionError(
                f"{self.name} needs lang"
                + worded(
                    ", such as lang=en: the recogniser must be told which language is spoken.",
                    on_page=": choose the language that is spoken in the lang drop-down.",
                )
            )


class TranscriptScorer(RecognisingScorer):
    """Transcribes the input ``audio``. Two such metrics share transcripts through the cache."""

    @abstractmethod
    def compare(self, transcript: str, item: Item) -> Row: ...

    @cached_property
    def recogniser(self) -> Recogniser | OwnRecogniser:
        return get_transcriber(self.options)

    def signature(self) -> Mapping[str, Any]:
        return self.recogniser.signature()

    def read_ahead(self, items: Sequence[Item]) -> None:
        self.recogniser.loop().read_ahead([item["audio"] for item in items])

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        outputs = iter(self.recogniser.loop().outputs([item["audio"] for item in items]))
        return each_item(items, lambda item: self._row(item, next(outputs)))

    def notes(self, totals: Totals) -> list[str | Note]:
        if not totals["silent"]:
            return []
        return [f"{counted(totals['silent'], 'silent clip')} scored with an empty transcript."]

    def _row(self, item: Item, output: Output | BadItem) -> Row:
        if isinstance(output, BadItem):
            raise output
        row = self.compare(output["text"], item)
        values = {**row.values, "silent": output["silent"]}
        return Row(values, {"transcript": output["text"], **row.details})
