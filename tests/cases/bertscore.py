from text_metrics import checkpoints

from cases import translations


def case(model_folder):
    columns, _ = translations.case(model_folder)
    return columns, {"bertscore_model": checkpoints.encoder(model_folder / "encoder"), "idf": True}
