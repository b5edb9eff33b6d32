import soundfile

from support.samples import AUDIO


def case(model_folder):
    # Half a second of each, on the real weights.
    return {"predictions": [soundfile.read(path, start=8000, frames=8000) for path in AUDIO]}, {}
