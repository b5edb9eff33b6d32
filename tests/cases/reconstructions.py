import soundfile

from speechgauge.demo.damage import RATE, hissing, joined
from support.samples import AUDIO


def case(model_folder):
    """A second of each clip, with hiss. The second is late too."""
    trues = [soundfile.read(path, start=4000, frames=RATE)[0] for path in AUDIO[:3]]
    outputs = [hissing(true, 20 + 5 * at) for at, true in enumerate(trues)]
    outputs[1] = joined(outputs[1][:0], outputs[1], pause=0.02)
    columns = {"predictions": outputs, "references": trues}
    return {name: [(own, RATE) for own in clips] for name, clips in columns.items()}, {}
