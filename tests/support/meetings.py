"""Meetings for tests and benchmarks."""

import random

WORDS = [
    "we",
    "the",
    "a",
    "to",
    "plan",
    "budget",
    "remote",
    "screen",
    "button",
    "yes",
    "no",
    "so",
    "it",
    "is",
    "on",
    "red",
    "design",
    "next",
]


def turns(*spoken):
    """Each is a speaker, a start, an end and perhaps words."""
    names = ("speaker", "start_time", "end_time", "words")
    return [dict(zip(names, turn, strict=False)) for turn in spoken]


def random_meeting(seed, length=30, speakers=4, words=WORDS):
    """A reference, and an output that errs in words, speakers and times. Turns may overlap."""
    chance, reference, output, time = random.Random(seed), [], [], 10.0
    found = chance.randint(max(1, speakers - 2), speakers + 2)
    for _ in range(length):
        speaker, said = chance.randrange(speakers), chance.choices(words, k=chance.randint(0, 14))
        start = time + chance.uniform(-1.5, 1.5)
        time = max(time, end := start + 0.35 * len(said))
        reference.append((f"r{speaker}", start, end, " ".join(said)))
        heard = [w if chance.random() > 0.15 else chance.choice(words) for w in said]
        heard = [word for word in heard for _ in range(chance.choices((0, 1, 2), (1, 18, 1))[0])]
        label = speaker % found if chance.random() > 0.15 else chance.randrange(found)
        shift = chance.gauss(0, 0.3) if chance.random() > 0.05 else chance.uniform(-8, 8)
        if chance.random() > 0.04:
            output.append((f"h{label}", start + shift, end + shift, " ".join(heard)))
    return turns(*reference), turns(*output)
