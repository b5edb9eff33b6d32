"""Which listeners are left out: by ITU-R BS.1534's rules for MUSHRA, and by traps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from speechgauge.core.errors import InputError, OptionError, counted, some
from speechgauge.core.wording import natural_key
from speechgauge.inputs.headers import fold
from speechgauge.listeners.answers import Answers, Rating
from speechgauge.listeners.request import RatingsRequest

# A listener may fail this percentage of a kind of check, and no more.
_MOST_FAILED = 15
_NEAR_THE_TOP = 0.9
# Where more listeners than this cannot hear the anchor's fault, the sentence is to blame.
_MOST_FOOLED = 25
_REFERENCES = ("reference", "ref", "hidden_reference", "hidden_ref", "hiddenref")
_NO_REFERENCE = (
    "No system is called reference. To screen by a hidden one, name it with --reference."
)
_MIDDLE_ANCHORS = ("anchor70", "anchor_70", "mid_anchor")


@dataclass(frozen=True)
class Screened:
    """``excluded`` has the reason for each listener. ``checks`` names the rules that were used."""

    ratings: Sequence[Rating]
    excluded: dict[str, str]
    checks: Sequence[str]
    notes: Sequence[str] = ()


# How to tell of a listener's failures, what is counted, and each listener's results.
_Check = tuple[str, str, Sequence[tuple[str, bool]]]


def screened(answers: Answers, request: RatingsRequest) -> Screened:
    is_mushra, listeners = answers.scale.test == "mushra", {own.listener for own in answers.ratings}
    if request.reference is not None and not (is_mushra and request.screening):
        raise OptionError("--reference is for screening a test of MUSHRA.")
    if unknown := [name for name in request.exclude if name not in listeners]:
        known = some(sorted(listeners, key=natural_key), 12)
        raise InputError(f"{answers.origin} has no listener {unknown[0]!r}. It has {known}.")
    checks = _checks(answers, request.reference) if request.screening else {}
    reasons = {name: ["was named by --exclude"] for name in request.exclude}
    for said, noun, results in checks.values():
        for listener, failed, total in _failing(results, _MOST_FAILED):
            reasons.setdefault(listener, []).append(said.format(failed, counted(total, noun)))
    excluded = {name: " and ".join(reasons[name]) for name in sorted(reasons, key=natural_key)}
    if not (kept := [own for own in answers.ratings if own.listener not in excluded]):
        why = some([f"{name} {reason}" for name, reason in excluded.items()], 3)
        raise InputError(
            f"No listener of {answers.origin} is left: {why}. --no-screening skips the checks."
        )
    used = [name for name, (_, _, results) in checks.items() if results]
    notes = [_NO_REFERENCE] if is_mushra and checks and "reference" not in used else []
    unchecked = {own.listener for own in kept} - {listener for listener, _ in answers.traps}
    if "traps" in used and unchecked:
        names = some(sorted(unchecked, key=natural_key))
        notes.append(f"Not screened, having met no trap: {names}. Their ratings count.")
    return Screened(kept, excluded, [*used, "owner"] if request.exclude else used, notes)


def _checks(answers: Answers, reference: str | None) -> dict[str, _Check]:
    checks = {"traps": ("gave a wrong answer to {} of {}", "trap", answers.traps)}
    if (scale := answers.scale).test == "mushra":
        top = scale.least + _NEAR_THE_TOP * (scale.most - scale.least)
        hidden = _ratings_of(answers, reference, _REFERENCES)
        said = f"rated the hidden reference under {top:g} in {{}} of {{}}"
        checks["reference"] = said, "trial", [(own.listener, own.value >= top) for own in hidden]
        anchors = _ratings_of(answers, None, _MIDDLE_ANCHORS)
        said = f"rated the middle anchor over {top:g} in {{}} of {{}}"
        checks["anchor"] = said, "trial", _on_anchors(anchors, top)
    return checks


def _ratings_of(answers: Answers, named: str | None, usual: Sequence[str]) -> list[Rating]:
    systems = sorted({own.system for own in answers.ratings}, key=natural_key)
    if named is not None and named not in systems:
        raise InputError(f"{answers.origin} has no system {named!r}. It has {some(systems, 12)}.")
    found = [named] if named else [system for system in systems if fold(system) in usual]
    if len(found) > 1:
        raise InputError(
            f"{some(found)} in {answers.origin} could be the same check. Give them one name, or "
            "name the hidden reference with --reference."
        )
    return [own for own in answers.ratings if own.system in found]


def _on_anchors(anchors: Sequence[Rating], top: float) -> list[tuple[str, bool]]:
    by_item = [(own.item, own.value <= top) for own in anchors]
    too_mild = {item for item, _, _ in _failing(by_item, _MOST_FOOLED)}
    return [(own.listener, own.value <= top) for own in anchors if own.item not in too_mild]


def _failing(results: Iterable[tuple[str, bool]], percent: int) -> Iterator[tuple[str, int, int]]:
    """Each name that fails more often than that, with its failures and its total."""
    by_name: dict[str, list[bool]] = {}
    for name, passed in results:
        by_name.setdefault(name, []).append(passed)
    for name, own in by_name.items():
        if 100 * own.count(False) > percent * len(own):
            yield name, own.count(False), len(own)
