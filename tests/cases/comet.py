from text_metrics import checkpoints


def case(model_folder):
    return dict(checkpoints.ITEMS), {"comet_model": checkpoints.comet(model_folder / "comet")}
