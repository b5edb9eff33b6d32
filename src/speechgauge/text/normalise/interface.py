"""What a normaliser is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from speechgauge.text.alignment import Forgiven


class Normalised(NamedTuple):
    """A pair as it is compared, what was forgiven in it, and counts of what deserves a note.

    ``unchanged`` is the prediction before it took any reading or spelling of the reference's.
    """

    reference: str
    prediction: str
    forgiven: Sequence[Forgiven] = ()
    counts: Mapping[str, int] = {}
    unchanged: str = ""


class Normaliser:
    """Changes nothing. The number in a subclass's signature rises with any change to its output."""

    def __init__(self, lang: str) -> None:
        self.lang = lang

    def signature(self) -> str:
        return "none"

    def alone(self, text: str) -> str:
        return text

    def readings(self, text: str) -> list[str]:
        """What ``alone`` gives, then any other ways to say a short text, such as a keyword."""
        return [self.alone(text)]

    def pair(self, reference: str, prediction: str) -> tuple[str, str]:
        return self.alone(reference), self.alone(prediction)

    def explained(self, reference: str, prediction: str) -> Normalised:
        return Normalised(*self.pair(reference, prediction))

    def following(self, reference: str, prediction: str) -> str:
        """A further reference, made to suit a prediction that is already normalised."""
        return self.pair(reference, prediction)[0]

    def leaves_digits(self) -> bool:
        """Whether numbers should be read, and cannot be for want of the language's words."""
        return False
