"""What the metrics that listen through a speech recogniser share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from speechgauge.core.errors import BadItem, OptionError, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options.spec import Options
from speechgauge.core.scorer import Item, Scorer
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.recogniser import Recogniser
from speechgauge.text.languages import UNKNOWN

ASR_OPTION_NAMES = ("asr_model", "asr_backend")


class TranscriptScorer(Scorer):
    """Transcribes the input ``audio``. Two such metrics share transcripts through the cache."""

    uses_model = True

    def __init__(self, options: Options, columns: Mapping[str, str]) -> None:
        super().__init__(options, columns)
        if options["lang"] == UNKNOWN:
            raise OptionError(
                f"{self.name} needs lang, such as lang=en: the text's script does not show "
                "which language is spoken."
            )

    @abstractmethod
    def compare(self, transcript: str, item: Item) -> Row: ...

    @cached_property
    def recogniser(self) -> Recogniser:
        return get_recogniser(self.options)

    def signature(self) -> Mapping[str, Any]:
        return self.recogniser.signature()

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        rows: list[Row | BadItem] = []
        outputs = self.recogniser.transcribe([item["audio"] for item in items])
        for item, output in zip(items, outputs, strict=True):
            if isinstance(output, BadItem):
                rows.append(output)
                continue
            row = self.compare(output["text"], item)
            values = {**row.values, "silent": output["silent"]}
            rows.append(Row(values, {"transcript": output["text"], **row.details}))
        return rows

    def notes(self, totals: Totals) -> list[str]:
        if not totals["silent"]:
            return []
        return [f"{counted(totals['silent'], 'silent clip')} scored with an empty transcript."]
