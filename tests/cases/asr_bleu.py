from support.samples import AUDIO, TEXTS, TINY


def case(model_folder):
    return {"predictions": AUDIO, "references": TEXTS}, {"lang": "en", "asr_model": TINY}
