from support import text_checkpoints as checkpoints


def case(model_folder):
    return dict(checkpoints.ITEMS), {"comet_model": checkpoints.comet(model_folder / "comet")}
