"""A prediction in the reference's readings, in four steps."""

from typing import NamedTuple

from speechgauge.text.alignment import mixed_units
from speechgauge.text.normalise.matching.closest import Side, pick_closest
from speechgauge.text.normalise.matching.partners import drop_lonely_readings
from speechgauge.text.normalise.matching.same_number import part_unlike_numbers
from speechgauge.text.normalise.matching.spaces import spaced_alike
from speechgauge.text.normalise.matching.usual_manner import in_usual_manner
from speechgauge.text.normalise.pieces import Pieces, usual_reading


class Read(NamedTuple):
    """The reference's usual reading, the prediction made to suit it, and the prediction's own."""

    reference: str
    prediction: str
    unchanged: str


def read_like(reference: Pieces, prediction: Pieces, *, by_letter: bool) -> Read:
    usual = usual_reading(reference)
    if all(isinstance(piece, str) for piece in (*reference, *prediction)):
        said = usual_reading(prediction)
        return Read(usual, said, said)
    units = mixed_units if by_letter else str.split
    one, other = Side(reference), Side(prediction)
    if one.letters() != other.letters():
        pick_closest(one, other)
        drop_lonely_readings(one, other, units)
    part_unlike_numbers(one, other)
    chosen, said = spaced_alike(one, other)
    if chosen != usual:
        said = usual if said == chosen else in_usual_manner(one, usual, chosen, said, units)
    return Read(usual, said, usual_reading(other.pieces))
