import soundfile

from support import random_models
from support.samples import AUDIO


def case(model_folder):
    # Half a second of each, as this network cannot be made small.
    clips = [soundfile.read(path, start=8000, frames=8000) for path in AUDIO]
    return {"predictions": clips}, {"utmos_model": str(random_models.utmos(model_folder))}
