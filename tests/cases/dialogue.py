import numpy as np

from support.samples import AUDIO, PROMPTS, TEXTS, TINY
from support.scoring import read


def case(model_folder):
    garden, train, letter = (read(clip) for clip in AUDIO[:3])
    audio = [(garden, train), (train, letter), (letter,)]
    columns = {
        "audio": [(np.concatenate(clips), 16_000) for clips in audio],
        "text": [
            f"[S1] {TEXTS[0]} [S2] {TEXTS[1]}",
            f"[S1] {TEXTS[1]} [S1] {TEXTS[2]}",
            f"[S1] {TEXTS[2]} [S2] {TEXTS[1]}",
        ],
        "reference_audio": [PROMPTS[:2]] * 3,
    }
    return columns, {"lang": "en", "asr_model": TINY, "speaker_model": "resemblyzer"}
