"""Telephone numbers and other codes, whose marks only group their digits."""

import re

import regex

_RUN = regex.compile(r"(?:\+|\((?=\d+\)))?\d+(?:(?:\)[- ]?|(?: ?- ?|[. ])(?:\((?=\d+\)))?)\d+)*")
_LONG_RUN = re.compile(r"[0-9][-0-9 .()]{5,30}[0-9]")
_GROUP = regex.compile(r"\d+")
_DOTTED = re.compile(
    r"[0-9](?<![0-9.][0-9])(?:[0-9]{2}\.[0-9]{3}\.[0-9]{4}|(?<=0)[0-9](?:\.[0-9]{2}){4})\b"
)
_THOUSANDS = regex.compile(r"[1-9]\d{0,2}(?: \d{3})+")
_DATE = regex.compile(r"[12]\d{3}(?:-\d\d?){2}|(?:\d\d?-){2}[12]\d{3}")
_TWO_NUMBERS = regex.compile(r"([1-9]\d{0,9}) ?- ?([1-9]\d{0,9})")
_LEAST_DIGITS = 7
_LONGEST = 24


def may_be_telephone(text: str, at: int) -> bool:
    """Whether the digits round this place can be one: 555-1234, but not 1990-1995."""
    return _may_be_code(_run_at(text, at))


def is_telephone(text: str, at: int) -> bool:
    """Whether they can be nothing else: 555-0142, +44 20 7946 0958."""
    run = _run_at(text, at)
    if not _may_be_code(run):
        return False
    has_zero = any(len(group) > 2 and group[0] == "0" for group in _GROUP.findall(run))
    return has_zero or run[0] in "+0" or ")" in run or run.count("-") > 1 > run.count(" ")


def without_dots(text: str) -> str:
    """Those of 212.555.0142 and 06.12.34.56.78 are no decimal points."""
    return _DOTTED.sub(lambda number: number[0].replace(".", "-"), text)


def grouped_like(reference: str, prediction: str) -> str:
    """The prediction, with the reference's marks in each telephone number that both have."""
    if not _LONG_RUN.search(reference):
        return prediction
    runs = {_digits(run): run for run in _RUN.findall(without_dots(reference))}

    def regrouped(run: regex.Match[str]) -> str:
        other = runs.get(_digits(run[0]), run[0])
        codes = [_may_be_code(own) for own in (run[0], other)]
        wholes = [own.lstrip("+").isdigit() or _THOUSANDS.fullmatch(own) for own in (run[0], other)]
        is_same = all(codes) or (any(codes) and any(wholes))
        return other if is_same else run[0]

    return _RUN.sub(regrouped, without_dots(prediction))


def _digits(run: str) -> str:
    return regex.sub(r"[^+\d]", "", run)


def _may_be_code(run: str) -> bool:
    groups = _GROUP.findall(run)
    if len(groups) < 2 or sum(map(len, groups)) < _LEAST_DIGITS or "." in run:
        return False
    return not (_THOUSANDS.fullmatch(run) or _DATE.fullmatch(run) or _is_range(run))


def _is_range(run: str) -> bool:
    """A rise between numbers that are as long, near or round: 1990-1995, 985-1014, 500-2000."""
    if not (ends := _TWO_NUMBERS.fullmatch(run)):
        return False
    low, high = int(ends[1]), int(ends[2])
    return low < high and (
        len(ends[1]) == len(ends[2]) or high < 2 * low or low % 5 == high % 10 == 0
    )


def _run_at(text: str, at: int) -> str:
    runs = _RUN.finditer(text, max(0, at - _LONGEST), at + _LONGEST)
    return next((run[0] for run in runs if run.start() <= at + 1 and run.end() > at), "")
