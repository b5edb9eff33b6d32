from support import random_models
from support.samples import AUDIO, PROMPTS


def case(model_folder):
    labels = ["Anger", "开心", "sad", "neutral"]
    columns = {"audio": AUDIO, "reference_audio": PROMPTS, "labels": labels}
    return columns, {"emotion_model": str(random_models.emotion2vec(model_folder))}
