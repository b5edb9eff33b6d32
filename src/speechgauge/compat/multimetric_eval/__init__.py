"""A drop-in replacement for multimetriceval 0.7.1, as docs/reference/migration.md describes."""

from speechgauge.compat.multimetric_eval._bridge import (
    load_audio_from_folder,
    load_text_from_file_or_list,
)
from speechgauge.compat.multimetric_eval._datasets import (
    Dataset,
    create_dataset_from_json,
    get_dataset_info,
    list_datasets,
    load_dataset,
)
from speechgauge.compat.multimetric_eval._evaluators import (
    EmotionEvaluator,
    ParalinguisticEvaluator,
    SpeakerSimilarityEvaluator,
    SpeechQualityEvaluator,
    TranslationEvaluator,
)
from speechgauge.compat.multimetric_eval.latency import (
    AgentPipeline,
    GenericAgent,
    LatencyEvaluator,
    ReadAction,
    WriteAction,
)

__all__ = [
    "AgentPipeline",
    "Dataset",
    "EmotionEvaluator",
    "GenericAgent",
    "LatencyEvaluator",
    "ParalinguisticEvaluator",
    "ReadAction",
    "SpeakerSimilarityEvaluator",
    "SpeechQualityEvaluator",
    "TranslationEvaluator",
    "WriteAction",
    "create_dataset_from_json",
    "get_dataset_info",
    "list_datasets",
    "load_audio_from_folder",
    "load_dataset",
    "load_text_from_file_or_list",
]
