"""Tags that mark events, or steer a recogniser or a synthesiser, and are not speech.

Other text in brackets is words: <enter>, <红楼梦>.
"""

import html

import regex

from speechgauge.text.normalise.korean.unspoken import KOREAN_EVENTS
from speechgauge.text.normalise.shared.tag_names import (
    ACTS,
    ANGLE_TOKENS,
    FOREIGN_EVENTS,
    HAN_EVENTS,
    LONE_EVENTS,
    MANNERS,
    SOUNDS,
    TOKENS,
)

_NAME = (
    rf"[/+*]?(?:(?:{ACTS})(?:e|e?s|ed|ing)?|{SOUNDS}|{LONE_EVENTS}|{MANNERS}|{TOKENS}"
    rf"|{FOREIGN_EVENTS}|{HAN_EVENTS}|{KOREAN_EVENTS})"
    rf"(?:[_-](?:start|end|begin)|[ _:=-]?\d{{1,4}}(?:\.\d+)?m?s?)?/?"
)
_WORDS = r"(?:[a-z]{1,20}[ _-]){0,4}"
# Tags are no sentences, so they lack these words.
_OF_SENTENCES = (
    r"(?:the|i|you|he|she|we|they|it|my|your|our|(?:his|her|their)(?! throat)"
    r"|to|is|are|was|were)"
)
# A few words, of which one names an event: [clears throat], [BLANK_AUDIO], [door slams].
_DESCRIPTION = (
    rf"(?!{_WORDS}{_OF_SENTENCES}\b)(?={_WORDS}(?:(?:{ACTS})(?:e?s|ing)|{SOUNDS})(?![a-z]))"
    r"[a-z]{1,20}(?:[ _:-]{1,2}[a-z\d]{1,20}){1,6}"
)
_TAG = regex.compile(
    rf"(?i)<\|[^|<>]{{1,40}}\|>|\[ ?(?:{_NAME}|{_DESCRIPTION}) ?\]"
    rf"|<(?:{_NAME}|/?(?:{ANGLE_TOKENS})|(?=[a-z]{{1,20}}[_-]|clear|background){_DESCRIPTION})>"
)

_ATTRIBUTES = (
    r"""(?:\s+[\w:.-]{1,40}\s*=\s*(?:"[^"<>]{0,500}"|'[^'<>]{0,500}'|[^\s"'<>]{1,80}))*+\s*"""
)
# SSML's elements and its vendors', and what subtitles have of HTML.
_WITHIN_WORDS = "emphasis|prosody|phoneme|say-as|sub|lang|mark|bookmark|[biu]|em|strong|font|span"
_BETWEEN_WORDS = (
    r"speak|[ps]|paragraph|sentence|break|br|voice|audio|w|token|lexicon|lookup|meta"
    r"|(?:amazon|mstts|google):[\w-]{1,30}"
)
_MARKUP = regex.compile(
    r"(?is)<#[\d.]{1,6}#>|<\?xml[^<>]{0,200}\?>|<!--.{0,500}?-->|<!doctype[^<>]{0,300}>"
    rf"|<(?P<silent>desc|metadata){_ATTRIBUTES}>.{{0,2000}}?</(?P=silent)>"
    r"""|<sub\s+alias\s*=\s*(?P<quote>["'])(?P<alias>[^<>]{0,500}?)(?P=quote)\s*>[^<]{0,500}</sub>"""
    # An element that is never closed may be a word: type <token> here.
    r"|<(?P<word>(?!speak|break)[a-z]{4,9})>(?!.{0,2000}?</(?P=word)>)(*SKIP)(*FAIL)"
    rf"|</?(?:(?P<inner>{_WITHIN_WORDS})|{_BETWEEN_WORDS}){_ATTRIBUTES}/?>"
)
_BRACKETED = regex.compile(r"\[[^\[\]]{1,80}\]|</?\p{L}[^<>]{0,80}>")
_ENTITY = regex.compile(r"&#?\w{1,10};")


def without_tags(text: str) -> tuple[str, int]:
    """The text, and the number of tags that it had."""
    elements = tags = 0
    if "<" in text:
        text, elements = _MARKUP.subn(_said_for, text)
    if "[" in text or "<" in text:
        text, tags = _TAG.subn(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text, elements + tags


def count_bracketed(text: str) -> int:
    """The stretches in brackets, which look like tags."""
    return len(_BRACKETED.findall(text)) if "[" in text or "<" in text else 0


def _said_for(markup: regex.Match[str]) -> str:
    return markup["alias"] or ("" if markup["inner"] else " ")
