"""What COMET and BLEURT share: a model gives each item a score, and the corpus gets the mean."""

from abc import abstractmethod
from collections.abc import Sequence

from speechgauge.core.errors import BadItem, advice, counted
from speechgauge.core.measurements import Row, Totals
from speechgauge.core.options import Option, Options, boolean
from speechgauge.core.scorer import Item, Scorer, ratio
from speechgauge.models.outputs import Output
from speechgauge.text.cells import require_filled

TRUNCATE_OPTION = {
    "truncate": Option(False, boolean, "score the start of a text that is too long for the model")
}


class LearnedScorer(Scorer):
    """Its keys are ``<name>`` and ``<name>_truncated``."""

    uses_model = True

    @abstractmethod
    def predict(self, items: Sequence[Item]) -> Sequence[Output]:
        """Each item's ``score``, and whether it was ``truncated``."""

    def check(self, item: Item) -> None:
        for column in ("references", "sources"):
            if column in item:
                require_filled(item, column)

    def measure(self, items: Sequence[Item]) -> list[Row | BadItem]:
        rows = (Row({**output, "items": 1}) for output in self.predict(items))
        return [unless_truncated(row, self.options) for row in rows]

    def score(self, totals: Totals) -> dict[str, float]:
        return {
            self.name: ratio(totals["score"], totals["items"]),
            f"{self.name}_truncated": totals["truncated"],
        }

    def notes(self, totals: Totals) -> list[str]:
        return truncation_notes(self.name, totals)


def unless_truncated(row: Row, options: Options) -> Row | BadItem:
    if row.values["truncated"] and not options["truncate"]:
        return BadItem(
            "is too long for the model, which would not read its end. Cut it into sentences"
            + advice(", or set truncate=true to score its start")
        )
    return row


def signed_truncation(options: Options) -> dict[str, bool | None]:
    return {"truncate": options["truncate"] or None}


def truncation_notes(metric: str, totals: Totals) -> list[str]:
    if not totals["truncated"]:
        return []
    return [
        f"{counted(totals['truncated'], 'item')} too long for the model: truncated, so the end of "
        "the text was not scored."
        + advice(f" With per_item=True, {metric}_truncated_per_item shows which.")
    ]
