"""What the metrics that judge how speech sounds share: one model, and cosines of its embeddings."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from speechgauge.audio.cells import AUDIO
from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, counted
from speechgauge.core.measurements import Floats, Row, Totals
from speechgauge.core.scorer import Item, Scorer, ratio
from speechgauge.models.loop import Loop

_RATE = 16_000


class Hearing(Protocol):
    """What a scorer needs of a Listener, so that a model can also do without torch."""

    def signature(self) -> dict[str, str]: ...

    def loop(self) -> Loop[Any, Any]: ...


L = TypeVar("L", bound=Hearing)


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

    def as_heard(self, clip: Clip) -> Clip:
        return clip

    @cached_property
    def listener(self) -> L:
        return self.find_listener()

    @cached_property
    def audio_inputs(self) -> list[str]:
        return [w.name for w in self.inputs if w.kind is AUDIO and w.name in self.columns]

    def signature(self) -> Mapping[str, Any]:
        return self.listener.signature()

    def check_samples(self, item: Item) -> None:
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

    def clips_in(self, items: Sequence[Item]) -> list[Clip]:
        return [item[name] for item in items for name in self.audio_inputs]

    def read_ahead(self, items: Sequence[Item]) -> None:
        self.listener.loop().read_ahead([*map(self.as_heard, self.clips_in(items))])

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        names = self.audio_inputs
        found = self.listener.loop().outputs([*map(self.as_heard, self.clips_in(items))])
        outputs = (o if isinstance(o, BadItem) else o["windows"].astype(np.float64) for o in found)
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
        return [f"{counted(totals['low_rate'], 'item')} with audio below 16 kHz, resampled up."]

    def _refuse(self, problems: Mapping[str, BadItem]) -> None:
        if problems:
            raise BadItem(*(f"{self.columns[name]} {why}" for name, why in problems.items()))


def direction(windows: Floats) -> Floats:
    """A clip's unit embedding, from those of its windows."""
    total = windows.sum(axis=0)
    return total / np.linalg.norm(total)


def cosine(output: Floats, reference: Floats) -> float:
    return float(np.clip(direction(output) @ direction(reference), -1, 1))


def pair_values(output: Floats, reference: Floats, reference_clip: Clip) -> dict[str, Any]:
    digest = np.frombuffer(bytes.fromhex(reference_clip.facts().digest[:8]), dtype=np.uint8)
    value = cosine(output, reference)
    return {
        "cosine": value,
        "output": direction(output),
        "reference": direction(reference),
        "reference_bits": np.unpackbits(digest),
        # The bootstrap treats the self_ fields apart: see SELF_PRODUCTS.
        "self_pairs": 1,
        "self_cosine": value,
    }


def baseline(totals: Totals) -> float:
    """The mean cosine of each output with every other item's reference.

    The summed outputs times the summed references is the sum over all pairs.
    """
    if has_one_reference(totals):
        return math.nan
    mismatched = totals["output"] @ totals["reference"] - totals["self_cosine"]
    return ratio(mismatched, totals["items"] ** 2 - totals["self_pairs"])


def has_one_reference(totals: Totals) -> bool:
    """Each bit of the references' digests is then set in all items or in none."""
    bits = totals["reference_bits"]
    return bool(((bits == 0) | (bits > totals["items"] * (1 - 1e-12))).all())
