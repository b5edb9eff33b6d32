"""Mixing channels to one, so that none cancels another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechgauge.core.measurements import Floats

# For each channel, 1, or -1 if it is turned round. Empty where none is.
Signs = tuple[int, ...]

# Channels whose correlation is this far from 0 hold the same sound.
_RELATED = 0.5
# Microphones that stand apart cancel at one pitch or another, but not for this long.
_SPELLS_A_SECOND = 2
# The sum has less than this share of the power that the channels have apart: 10 dB less.
_CANCELLED = 0.1
# A spell 20 dB below the loudest is a pause, whose hum or hiss may cancel.
_PAUSE = 0.01


def mixed(block: NDArray[np.float32], signs: Signs) -> NDArray[np.float32]:
    """The mean of the columns, each with its sign."""
    if block.shape[1] == 1:
        return block[:, 0]
    if signs:
        block = block * np.array(signs, np.float32)
    return block.mean(axis=1, dtype=np.float32)


class Channels:
    """How the channels of a clip move together, from its blocks in turn."""

    def __init__(self) -> None:
        self._products: Any = 0
        # For each spell: when it starts, the power of the channels apart, and that of their sum.
        self._spells: list[tuple[float, float, float]] = []
        self._length = 0

    def note(self, block: NDArray[np.float32], rate: int, signs: Signs = ()) -> None:
        if block.shape[1] == 1:
            return
        width = rate // _SPELLS_A_SECOND
        turn = np.array(signs or (1,) * block.shape[1])
        for at in range(0, len(block), width):
            spell = block[at : at + width].astype(np.float64)
            spell -= spell.mean(axis=0)
            products: Floats = spell.T @ spell
            self._products = self._products + products
            start = (self._length + at) / rate
            self._spells.append((start, products.trace(), turn @ products @ turn))
        self._length += len(block)

    def signs(self) -> Signs:
        """Each channel is made to agree with the earlier one that it is most like."""
        if not self._spells:
            return ()
        sizes = np.sqrt(self._products.diagonal())
        alike = self._products / np.maximum(np.outer(sizes, sizes), np.finfo(float).tiny)
        signs = [1]
        for channel in range(1, len(alike)):
            nearest = np.abs(alike[channel, :channel]).argmax()
            correlation = alike[channel, nearest]
            is_opposed = correlation * signs[nearest] < -_RELATED
            signs.append(-1 if is_opposed else 1)
        return tuple(signs) if -1 in signs else ()

    def first_cancelled(self) -> float | None:
        """When, in seconds, the mix first loses a sound that the channels have."""
        loudest = max((apart for _, apart, _ in self._spells), default=0)
        for start, apart, together in self._spells:
            if apart > _PAUSE * loudest and together < _CANCELLED * apart:
                return start
        return None
