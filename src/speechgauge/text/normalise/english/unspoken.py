"""English sounds of hesitation, and what only looks like them."""

import re

import regex

ENGLISH_FILLERS = "u+h+|u+h*m+|er|erm+|mm"
# These say yes or no. Each is one word, however it is written.
_ANSWERS = {"uhhuh": "uh[-, ]{0,2}huh", "uhuh": "[un]h?u?h-uh", "mhm": "m+[- ]?hm+|um-hu?m+"}
_ANSWER = regex.compile(
    r"(?i)(?<![\w'])(?=[umn])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _ANSWERS.items()) + r")\b"
)
_IN_ANSWER = re.compile("uh|m[- ]?h")
# After a number, mm is millimetres.
NOT_MEASURED = (
    r"(?<!(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|\w+ty|hundred|thousand)) (?=mm\b))"
)
# Neither half of an answer or of uh-oh is a filler.
SKIP_ANSWERS = rf"(?:{'|'.join(_ANSWERS.values())}|uh[- ]oh)\b(*SKIP)(*FAIL)|"


def with_whole_answers(text: str) -> str:
    if not _IN_ANSWER.search(text.lower()):
        return text
    return _ANSWER.sub(lambda answer: answer.lastgroup, text)
