"""Folding traditional characters and common variants into simplified ones."""

import functools
import re
from typing import Any

import regex

# OpenCC leaves 著, which simplified Chinese keeps only where it is read zhù.
_ZHE = regex.compile(
    "(?<=[看接跟随拿带写等过忙])著|(?<![显土原名巨专论编译遗拙卓昭])著(?![名作称述者录])"
)
_VARIANTS = {"妳": "你", "牠": "它", "〇": "零", "甚么": "什么"}
_VARIANT = re.compile("|".join(_VARIANTS))


def one_script(text: str) -> str:
    return _VARIANT.sub(lambda word: _VARIANTS[word[0]], simplified(text))


def simplified(text: str) -> str:
    # OpenCC stops at a NUL.
    return _ZHE.sub("着", converter("t2s").convert(text.replace("\0", " ")))


@functools.cache
def converter(name: str) -> Any:
    import opencc

    return opencc.OpenCC(name)
