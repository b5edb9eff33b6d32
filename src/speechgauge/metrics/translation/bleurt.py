"""BLEURT: how well a text conveys its reference, as a model trained on human ratings judges it."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from speechgauge.core.options import MODEL_HELP, Option, string
from speechgauge.core.scorer import SEVERAL_REFERENCES, Fit, Input, Item, Key, fit
from speechgauge.metrics.translation.learned import (
    TRUNCATE_OPTION,
    LearnedScorer,
    signed_truncation,
)
from speechgauge.models.checkpoints import Checkpoint, find_checkpoint
from speechgauge.models.devices import PRECISION_OPTION, resolve_device, signed_precision
from speechgauge.models.outputs import Output
from speechgauge.models.runtime import shared_model
from speechgauge.models.text.bleurt_network import OPTION, BleurtNetwork
from speechgauge.models.text.running import cached_outputs
from speechgauge.text.cells import TEXT


class Bleurt(LearnedScorer):
    name = "bleurt"
    summary = "BLEURT: how fluently and fully texts convey their references."
    inputs = (Input("predictions", TEXT), Input("references", TEXT))
    keys = (
        Key("bleurt", "estimated human rating, from about 0 to 1", "higher", title="BLEURT"),
        Key("bleurt_truncated", "items too long for the model", count=True),
    )
    own_options = {
        OPTION: Option("lucadiliello/BLEURT-20", string, MODEL_HELP),
        **TRUNCATE_OPTION,
        **PRECISION_OPTION,
    }

    @classmethod
    def suits(cls, columns: Set[str]) -> Fit:
        return fit(
            suggest={"predictions", "references"} <= columns and SEVERAL_REFERENCES not in columns
        )

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return find_checkpoint(self.options[OPTION], OPTION)

    def signature(self) -> Mapping[str, Any]:
        return {
            "model": self.checkpoint.identity,
            **signed_truncation(self.options),
            **signed_precision(self.options),
        }

    def predict(self, items: Sequence[Item]) -> list[Output]:
        pairs = [(item["references"], item["predictions"]) for item in items]
        recipe = f"bleurt-1:{self.checkpoint.identity}"
        return cached_outputs(pairs, recipe, self._run, self.options)

    def _run(self, pairs: Sequence[tuple[str, str]]) -> list[Output]:
        network = shared_model(
            (self.name, self.checkpoint.identity),
            resolve_device(self.options["device"]),
            lambda: BleurtNetwork(self.checkpoint),
        )
        return network.score(pairs, self.options["batch_size"])
