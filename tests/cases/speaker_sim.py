from support.samples import AUDIO, PROMPTS


def case(model_folder):
    return {"predictions": AUDIO, "references": PROMPTS}, {"speaker_model": "resemblyzer"}
