"""What the metrics that judge how speech sounds share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from speechgauge.audio.cells import AUDIO
from speechgauge.core.errors import BadItem, counted
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.scorer import Item, Scorer
from speechgauge.models.voice.listener import Listener

L = TypeVar("L", bound=Listener)

_RATE = 16_000


class ListeningScorer(Scorer, Generic[L]):
    """Runs every audio input through one model. A clip that many items use is heard once."""

    uses_model = True
    # The fewest samples at 16 kHz that the model can judge.
    shortest: ClassVar[int]
    needs_voice: ClassVar[bool] = True

    @abstractmethod
    def find_listener(self) -> L: ...

    @abstractmethod
    def judge(self, item: Item, heard: Mapping[str, Floats]) -> Row:
        """``heard`` has each audio input's vectors, a row for each window. May raise BadItem."""

    @cached_property
    def listener(self) -> L:
        return self.find_listener()

    @cached_property
    def audio_inputs(self) -> list[str]:
        return [w.name for w in self.inputs if w.kind is AUDIO and w.name in self.columns]

    def signature(self) -> Mapping[str, Any]:
        return self.listener.signature()

    def check(self, item: Item) -> None:
        problems = {}
        for name in self.audio_inputs:
            facts = item[name].facts()
            if facts.frames * _RATE < self.shortest * facts.rate:
                problems[name] = item[name].problem(
                    f"is too short: it lasts {facts.frames * 1000 // facts.rate} ms, and "
                    f"{self.name} needs {self.shortest * 1000 / _RATE:g} ms"
                )
            elif self.needs_voice and facts.silent:
                problems[name] = item[name].problem("is silent")
        self._refuse(problems)

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        names = self.audio_inputs
        outputs = iter(self.listener.hear([item[name] for item in items for name in names]))
        rows: list[Row | BadItem] = []
        for item in items:
            heard: dict[str, Any] = {name: next(outputs) for name in names}
            try:
                self._refuse({n: out for n, out in heard.items() if isinstance(out, BadItem)})
                row = self.judge(item, heard)
            except BadItem as problem:
                rows.append(problem)
                continue
            low_rate = any(item[name].facts().rate < _RATE for name in names)
            rows.append(Row({**row.values, "items": 1, "low_rate": low_rate}, row.details))
        return rows

    def notes(self, totals: Totals) -> list[str]:
        if not totals["low_rate"]:
            return []
        return [
            f"{counted(totals['low_rate'], 'item')} with audio below 16 kHz. The model hears the "
            "missing high frequencies, so compare only with audio of the same rate."
        ]

    def _refuse(self, problems: Mapping[str, BadItem]) -> None:
        if problems:
            raise BadItem("; ".join(f"{self.columns[n]} {why}" for n, why in problems.items()))
