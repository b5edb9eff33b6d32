"""Speaker embeddings from an x-vector model of transformers, and choosing the speaker model."""

from collections.abc import Sequence

import numpy as np

from speechgauge.audio.decoding import Samples
from speechgauge.core.errors import needs
from speechgauge.core.options.spec import Options
from speechgauge.models.checkpoints import find_checkpoint
from speechgauge.models.torch_tools import load_pretrained, loading
from speechgauge.models.voice.listener import Listener, Loaded
from speechgauge.models.voice.resemblyzer_encoder import ResemblyzerEncoder, resemblyzer_checkpoint

WAVLM = "microsoft/wavlm-base-plus-sv"


class XVectorEncoder(Listener):
    kind = "xvector"
    option = "speaker_model"

    def load(self) -> Loaded:
        with needs("speech", "torch", "transformers"):
            from transformers import AutoFeatureExtractor, AutoModelForAudioXVector
        unused = ["masked_spec_embed", "objective."]
        network = load_pretrained(
            AutoModelForAudioXVector, self.checkpoint, self.option, unused=unused
        )
        with loading(self.checkpoint, self.option):
            extractor = AutoFeatureExtractor.from_pretrained(
                self.checkpoint.path, trust_remote_code=False
            )
            if extractor.sampling_rate != self.rate:
                raise ValueError(f"it takes {extractor.sampling_rate} Hz, not {self.rate} Hz")
        return Loaded(network, extractor)

    def listen(self, model: Loaded, windows: Sequence[Samples]) -> list[Samples]:
        inputs = model.processor(np.array(windows[0]), sampling_rate=self.rate, return_tensors="pt")
        if "attention_mask" in inputs and inputs["attention_mask"].all():
            del inputs["attention_mask"]
        embedding = model.network(**inputs.to(model.device)).embeddings[0]
        return [(embedding / embedding.norm()).cpu().numpy()]


def get_speaker_encoder(options: Options) -> Listener:
    name = options["speaker_model"]
    if name.lower() == "resemblyzer":
        return ResemblyzerEncoder(resemblyzer_checkpoint(), options)
    checkpoint = find_checkpoint(WAVLM if name.lower() == "wavlm" else name, "speaker_model")
    if checkpoint.path.is_file():
        return ResemblyzerEncoder(resemblyzer_checkpoint(checkpoint.path), options)
    return XVectorEncoder(checkpoint, options)
