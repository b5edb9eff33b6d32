"""CLAP (Wu et al. 2023): embeddings of sounds and of their descriptions, in one space."""

from collections.abc import Sequence

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.measurements import Floats
from speechgauge.models.checkpoints import unavailable
from speechgauge.models.outputs import Output, through_cache
from speechgauge.models.torch_tools import load_pretrained, loading
from speechgauge.models.voice.listener import Listener, Loaded


class Clap(Listener):
    kind = "clap"
    option = "event_model"
    rate = 48_000
    # The feature extractor crops anything longer at random.
    window_seconds = 10
    needs_voice = False
    default_batch_size = 4

    def load(self) -> Loaded:
        with needs("speech", "torch", "transformers"):
            from transformers import ClapModel, ClapProcessor
        # These are constants, which only some checkpoints store.
        unused = ["position_ids", "token_type_ids", "relative_position_index", "num_batches"]
        network = load_pretrained(ClapModel, self.checkpoint, self.option, unused=unused)
        with loading(self.checkpoint, self.option):
            processor = ClapProcessor.from_pretrained(self.checkpoint.path, trust_remote_code=False)
            extractor, tokenizer = processor.feature_extractor, processor.tokenizer
            if (extractor.sampling_rate, extractor.max_length_s) != (
                self.rate,
                self.window_seconds,
            ):
                raise ValueError("it does not take 10 s at 48 kHz")
            # Without its files, transformers builds a tokenizer that knows no words.
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it lacks the tokenizer's files")
        return Loaded(network, processor)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        import torch

        # One at a time: in a batch, the extractor marks a random clip as long.
        extracted = [
            model.processor.feature_extractor(window, sampling_rate=self.rate) for window in windows
        ]
        features = np.concatenate([one["input_features"] for one in extracted], dtype=np.float32)
        is_longer = torch.tensor([one["is_longer"][0] for one in extracted], device=model.device)
        output = model.network.get_audio_features(model.tensor(features), is_longer)
        return list(output.pooler_output.cpu().numpy())

    def describe(self, texts: Sequence[str]) -> Floats:
        """A unit embedding for each text."""
        keys = [f"{self.recipe()}:text:{text}" for text in texts]
        outputs = through_cache(
            texts, keys, lambda new: [*map(self._describe, new)], disk=self.options["cache"]
        )
        return np.array([output["embedding"] for output in outputs], dtype=np.float64)

    def _describe(self, text: str) -> Output:
        [embedding] = self.run(_read, [text])
        if not np.isfinite(embedding).all():
            cause = f"its embedding of {text!r} is not a number"
            raise unavailable(self.checkpoint.label, self.option, cause)
        return {"embedding": embedding}


def _read(model: Loaded, texts: Sequence[str]) -> list[Samples]:
    tokens = model.processor.tokenizer(texts[0], truncation=True, return_tensors="pt")
    output = model.network.get_text_features(tokens["input_ids"].to(model.device))
    return list(output.pooler_output.cpu().numpy())
