"""The mean cosine of paired embeddings, and its baseline: the mean over mismatched pairs."""

import math
from typing import Any

import numpy as np

from speechgauge.audio.clip import Clip
from speechgauge.core.measurements import Floats, Totals
from speechgauge.core.scorer import ratio


def direction(windows: Floats) -> Floats:
    """A clip's unit embedding, from those of its windows."""
    total = windows.sum(axis=0)
    return total / np.linalg.norm(total)


def cosine(output: Floats, reference: Floats) -> float:
    return float(np.clip(direction(output) @ direction(reference), -1, 1))


def pair_values(output: Floats, reference: Floats, reference_clip: Clip) -> dict[str, Any]:
    digest = np.frombuffer(bytes.fromhex(reference_clip.facts().digest[:8]), dtype=np.uint8)
    value = cosine(output, reference)
    return {
        "cosine": value,
        "output": direction(output),
        "reference": direction(reference),
        "reference_bits": np.unpackbits(digest),
        # The bootstrap treats the self_ fields apart: see SELF_PRODUCTS.
        "self_pairs": 1,
        "self_cosine": value,
    }


def baseline(totals: Totals) -> float:
    """The mean cosine of each output with every other item's reference.

    The summed outputs times the summed references is the sum over all pairs.
    """
    if has_one_reference(totals):
        return math.nan
    mismatched = totals["output"] @ totals["reference"] - totals["self_cosine"]
    return ratio(mismatched, totals["items"] ** 2 - totals["self_pairs"])


def has_one_reference(totals: Totals) -> bool:
    """Each bit of the references' digests is then set in all items or in none."""
    bits = totals["reference_bits"]
    return bool(((bits == 0) | (bits == totals["items"])).all())


def baseline_notes(totals: Totals) -> list[str]:
    if totals["items"] > 1 and has_one_reference(totals):
        return ["All items have the same reference clip, so there is no mismatched pair."]
    return []
