from cases import translations
from support import text_checkpoints as checkpoints


def case(model_folder):
    columns, _ = translations.case(model_folder)
    model = checkpoints.encoder(model_folder / "encoder")
    return columns, {"bertscore_model": model, "bertscore_layer": 3, "idf": True}
