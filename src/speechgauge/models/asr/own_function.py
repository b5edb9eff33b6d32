"""The user's own function as the recogniser: ``transcribe(clips, lang)`` gives their texts."""

from collections.abc import Iterable, Sequence

from speechgauge.audio.clip import Clip
from speechgauge.core.errors import BadItem, counted, warn
from speechgauge.core.functions import UserFunction
from speechgauge.core.options import Options
from speechgauge.models.asr.recogniser import samples_to_hear, signed_start
from speechgauge.models.cache import Output, outputs_for

_BATCH_SIZE = 16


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

    def transcribe(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        if self._function.version is None:
            return self._in_batches(clips)
        # The cache serves every project on the machine, and names and versions repeat.
        parts = [self._function, self._function.fingerprint, self._options["lang"]]
        recipe = ":".join(map(str, ["transcript", *parts, *signed_start(self._options).values()]))
        return outputs_for(clips, recipe, self._in_batches, disk=self._options["cache"])

    def _in_batches(self, clips: Sequence[Clip]) -> list[Output | BadItem]:
        heard = [clip for clip in clips if not clip.facts().silent]
        size = self._options["batch_size"] or _BATCH_SIZE
        batches = (heard[start : start + size] for start in range(0, len(heard), size))
        outputs = (output for batch in batches for output in self._outputs(batch))
        return [{"text": "", "silent": True} if c.facts().silent else next(outputs) for c in clips]

    def _outputs(self, batch: Sequence[Clip]) -> list[Output | BadItem]:
        try:
            return [{"text": text.strip(), "silent": False} for text in self._texts(batch)]
        except BadItem as problem:
            if len(batch) == 1:
                return [problem]
        # One at a time, to find which of them it fails on.
        return [output for clip in batch for output in self._outputs([clip])]

    def _texts(self, batch: Sequence[Clip]) -> list[str]:
        # Copies, as the function may change them.
        clips = [samples_to_hear(clip, self._options).copy() for clip in batch]
        found = self._function(clips, self._options["lang"])
        texts = (
            list(found) if isinstance(found, Iterable) and not isinstance(found, str | dict) else []
        )
        if len(texts) != len(batch) or not all(isinstance(text, str) for text in texts):
            wanted = counted(len(batch), "text")
            raise BadItem(f"{self._function.name} returned {found!r:.60}, not a list of {wanted}")
        return texts
