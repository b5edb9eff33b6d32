from support import text_checkpoints as checkpoints


def case(model_folder):
    model = checkpoints.causal(model_folder / "causal")
    return {"predictions": checkpoints.PREDICTIONS}, {"perplexity_model": model}
