"""The user's own function as the recogniser: ``transcribe(clips, lang)`` gives their texts."""

from collections.abc import Iterable, Sequence

from speechgauge.audio.clip import Clip
from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import BadItem, counted, warn
from speechgauge.core.functions import UserFunction
from speechgauge.core.options import Options
from speechgauge.models.asr.recogniser import samples_to_hear, signed_start
from speechgauge.models.batching import Batching
from speechgauge.models.devices import is_out_of_memory
from speechgauge.models.loop import Loop
from speechgauge.models.outputs import Output

_BATCH_SIZE = 16


class _Copies:
    """The function may change what it is given. The first copy is made while it hears others."""

    def __init__(self, samples: Samples) -> None:
        self._samples, self._ready = samples, [samples.copy()]

    def __len__(self) -> int:
        return len(self._samples)

    def take(self) -> Samples:
        return self._ready.pop() if self._ready else self._samples.copy()


class OwnRecogniser:
    """Its clips are not cut into windows. A silent clip is not shown to it, as to any other."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._function: UserFunction = options["asr_model"]
        plain = {"asr_beams": 1, "precision": "float32"}
        if given := [name for name, value in plain.items() if options[name] != value]:
            warn(f"{given[0]} has no effect on {self._function.name}, which does its own decoding.")

    def signature(self) -> dict[str, str]:
        return {"asr_model": str(self._function), **signed_start(self._options)}

    def loop(self) -> Loop[_Copies, Output | BadItem]:
        # The cache serves every project on the machine, and names and versions repeat.
        parts = [self._function, self._function.fingerprint, self._options["lang"]]
        recipe = ":".join(map(str, ["transcript", *parts, *signed_start(self._options).values()]))
        return Loop(
            recipe,
            self._cut,
            lambda: Batching(recipe, "cpu", self._options["batch_size"] or _BATCH_SIZE),
            self._outputs,
            lambda clip, outputs: outputs[0] if outputs else {"text": "", "silent": True},
            self._options["cache"],
            is_cached=self._function.version is not None,
        )

    def _cut(self, clip: Clip) -> list[_Copies]:
        return [] if clip.facts().silent else [_Copies(samples_to_hear(clip, self._options))]

    def _outputs(self, batch: Sequence[_Copies]) -> list[Output | BadItem]:
        try:
            return [{"text": text.strip(), "silent": False} for text in self._texts(batch)]
        except BadItem as problem:
            if len(batch) == 1:
                return [problem]
            if problem.__cause__ and is_out_of_memory(problem.__cause__):
                raise MemoryError from problem
        # One at a time, to find which of them it fails on.
        return [output for clip in batch for output in self._outputs([clip])]

    def _texts(self, batch: Sequence[_Copies]) -> list[str]:
        found = self._function([copies.take() for copies in batch], self._options["lang"])
        texts = (
            list(found) if isinstance(found, Iterable) and not isinstance(found, str | dict) else []
        )
        if len(texts) != len(batch) or not all(isinstance(text, str) for text in texts):
            wanted = counted(len(batch), "text")
            raise BadItem(f"{self._function.name} returned {found!r:.60}, not a list of {wanted}")
        return texts
