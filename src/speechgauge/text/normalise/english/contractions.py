"""English contractions and informal forms, where the other side has the full form."""

from collections.abc import Iterator, Sequence

import regex

from speechgauge.text.normalise.shared.respelling import Match, Stretch

_ENDINGS = {"m": ("am",), "re": ("are",), "ve": ("have",), "ll": ("will",), "d": ("would", "had")}
# After these words, 's is no possessive.
_NEVER_OWNERS = {"it", "he", "she", "that", "there", "here", "this"}
_NEVER_OWNERS |= {"everything", "something", "nothing", "anything", "name"}
_QUESTIONS = {"what", "who", "where", "when", "why", "how"}
# Nor is it before these, which cannot begin what is owned.
_NEVER_OWNED = {
    *("a", "an", "the", "my", "your", "his", "her", "our", "their", "not", "no", "been", "got"),
    *("gonna", "going", "gone", "here", "there", "too", "so", "also", "always", "already", "just"),
    *("still", "never", "really", "quite", "being", "getting", "doing", "coming"),
    *("in", "on", "at", "with", "from", "about", "away", "asleep", "awake", "alive", "afraid"),
}
# Nor before these, if no noun or verb follows: "John's late", but "John's late father".
_STATE = regex.compile(
    r"(?:\w{2,}(?<!th|morn|even|build|wedd|meet|ceil|pudd|str|spr)ing|late|ready|right|wrong|fine"
    r"|good|great|bad|busy|sick|tired|happy|dead|done|over|out|off|up|open|closed|broken|cold|hot"
    r"|\w{3,}(?:ous|ful|less))"
    r"(?: (?:an?|the|to|at|in|on|for|with|and|but|so|now|today|again|it|me|you|him|us|them))?"
)
_IRREGULAR = {
    "can't": ("cannot", "can not"),
    "won't": ("will not",),
    "shan't": ("shall not",),
    "ain't": (),
    "let's": ("let us",),
    "y'all": ("you all",),
    "y'know": ("you know",),
    "d'you": ("do you",),
    "c'mon": ("come on",),
    "gonna": ("going to",),
    "wanna": ("want to", "want a"),
    "gotta": ("got to", "got a"),
    "hafta": ("have to",),
    "oughta": ("ought to",),
    "tryna": ("trying to",),
    "kinda": ("kind of",),
    "sorta": ("sort of",),
    "outta": ("out of",),
    "lotta": ("lot of",),
    "dunno": ("don't know", "do not know"),
    "lemme": ("let me",),
    "gimme": ("give me",),
    "gotcha": ("got you",),
    **{f"{verb}a": (f"{verb} have", f"{verb}'ve") for verb in ("could", "should", "would", "must")},
    "whatcha": ("what are you", "what do you"),
    "dontcha": ("don't you",),
    "betcha": ("bet you",),
    "em": ("them",),
    "ok": ("okay",),
    "okay": ("o k",),
    "tis": ("it is",),
    "twas": ("it was",),
    "cuz": ("because", "cause"),
    "coz": ("because", "cause"),
    "til": ("till", "until"),
    "alright": ("all right",),
    "altogether": ("all together",),
    "thru": ("through",),
    "tho": ("though",),
    "o": ("oh",),
}


def contractions(one: Stretch, other: Stretch) -> Iterator[Match]:
    theirs = list(other.units)
    for at in one.differing:
        word = one.units[at]
        if "'" not in word and word not in _IRREGULAR:
            continue
        after = one.units[at + 1 : at + 3]
        forms = [(form, 1) for form in _full_forms(word, after)]
        if "not" in after[:1]:
            # Either word may be the contracted one: it's not, it isn't.
            forms += [(f"{form}n't".replace("willn't", "won't"), 2) for form, _ in forms]
        for form, length in forms:
            words = form.split()
            for place in range(len(theirs)):
                if theirs[place : place + len(words)] == words:
                    yield Match(at, at + length, place, place + len(words), "contraction")


def _full_forms(word: str, after: Sequence[str]) -> Sequence[str]:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    stem, _, ending = word.rpartition("'")
    if word.endswith("n't"):
        return [f"{word[:-3]} not"]
    following = "".join(after[:1])
    is_no_owner = (
        stem in _NEVER_OWNERS or following in _NEVER_OWNED or _STATE.fullmatch(" ".join(after))
    )
    verbs = _ENDINGS.get(ending, ())
    if stem in _QUESTIONS and ending in ("s", "d"):
        verbs = ("is", "has", "does") if ending == "s" else (*verbs, "did")
    elif ending == "s" and is_no_owner:
        verbs = ("is", "has")
    if following == "been" or (following == "got" and ending == "s"):
        verbs = tuple(verb for verb in verbs if verb.startswith("ha"))
    # There may be two, as in shouldn't've.
    stems = [stem, *(_full_forms(stem, ()) if stem.count("'") == 1 else ())]
    forms = [f"{first} {verb}" for first in stems for verb in verbs]
    # Verse writes look'd for looked.
    return [*forms, f"{stem}ed"] if ending == "d" and len(stem) > 3 else forms
