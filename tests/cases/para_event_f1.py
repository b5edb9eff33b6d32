from support import random_models
from support.samples import AUDIO, PROMPTS


def case(model_folder):
    options = {"event_model": str(random_models.clap(model_folder))}
    return {"predictions": AUDIO, "references": PROMPTS}, options
