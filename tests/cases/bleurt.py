from support import text_checkpoints as checkpoints


def case(model_folder):
    columns = {"predictions": checkpoints.PREDICTIONS, "references": checkpoints.REFERENCES}
    return columns, {"bleurt_model": checkpoints.bleurt(model_folder / "bleurt")}
