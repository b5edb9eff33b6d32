from text_metrics import checkpoints


def case(model_folder):
    model = checkpoints.causal(model_folder / "causal")
    return {"predictions": checkpoints.PREDICTIONS}, {"perplexity_model": model}
