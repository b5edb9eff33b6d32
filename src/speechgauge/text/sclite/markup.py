"""The markup of NIST transcripts, read into a network of words.

``{ a / b c / @ }`` offers branches, ``@`` is no word, ``(uh)`` is optional, ``th-`` is a fragment,
and ``word;tag`` carries a tag. A backslash makes the next mark plain text.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from speechgauge.core.errors import BadItem
from speechgauge.text.alignment import Splitter

NO_WORD = "@"
_START, _END = 0, 1
_DEEPEST = 50

# As in sclite, only ASCII spaces part words, and a slash parts branches only within braces.
_TOKEN = re.compile(r"[{}]|(?:\\\S|[^\s{}])+", re.ASCII)
_TOKEN_IN_BRACES = re.compile(r"[{}/]|(?:\\\S|[^\s{}/])+", re.ASCII)
_TAGS = re.compile(r"(?<!\\);.*")
_MARK = re.compile(r"[{}@;\\*]|[^\S \t]")


class Word(NamedTuple):
    """``origin`` numbers the written word that this is ``part`` of, out of ``parts``."""

    text: str
    optional: bool = False
    fragment: bool = False
    origin: int = 0
    part: int = 0
    parts: int = 1

    @property
    def written(self) -> str:
        return f"({self.text})" if self.optional else self.text


class Arc(NamedTuple):
    """Of the arcs that meet at a node, the one of least ``rank`` wins a tie."""

    start: int
    end: int
    word: Word
    rank: int


# Each arc comes after those that lead to it. It runs from node 0 to node 1.
Network = Sequence[Arc]


@dataclass(frozen=True)
class Markup:
    """Parentheses and hyphens are plain text unless asked for, as with sclite's -D and -F."""

    optional_words: bool = False
    fragments: bool = False

    def is_plain(self, text: str) -> bool:
        """Whether ``text.split()`` is all there is to it."""
        return not (
            _MARK.search(text)
            or (self.optional_words and "(" in text)
            or (self.fragments and "-" in text)
        )

    def network(self, text: str) -> Network:
        arcs: list[Arc] = []
        nodes = _END + 1

        def link(entries: list[_Entry], start: int, end: int) -> None:
            nonlocal nodes
            for remaining, entry in zip(range(len(entries), 0, -1), entries, strict=True):
                stop, nodes = end if remaining == 1 else nodes, nodes + 1
                if isinstance(entry, str):
                    arcs.append(Arc(start, stop, self._word(entry, len(arcs)), len(arcs)))
                else:
                    for branch in entry:
                        link(branch, start, stop)
                start = stop

        link(_parse(text), _START, _END)
        return arcs

    def _word(self, token: str, origin: int) -> Word:
        # sclite counts a tag with no word before it as a word, the same whatever the tag.
        text = _TAGS.sub("", token).replace("\\", "") or ";"
        # sclite drops one final asterisk.
        text = text.removesuffix("*") or text
        if self.optional_words and len(text) > 2 and text[0] + text[-1] == "()":
            return Word(text[1:-1], True, self.fragments and text[-2] == "-", origin)
        return Word(text, False, self.fragments and "-" in (text[0], text[-1]), origin)


def escape_braces(word: str) -> str:
    """A word that is safe to put inside or beside an alternation."""
    return re.sub(r"(?<!\\)([{}/])", r"\\\1", word)


def word_splitter(split: Splitter, drop_hyphens: bool) -> Splitter:
    """How sclite's -c cuts one word. It leaves a lone hyphen even when it drops the others."""
    if not drop_hyphens:
        return split
    return lambda word: split(word if word == "-" else word.replace("-", ""))


def split_words(network: Network, split: Splitter) -> Network:
    """Cut each word into units. A word that is cut is no fragment any more, but stays optional."""
    order = {arc: at for at, arc in enumerate(_depth_first(network))}

    def pieces(arc: Arc) -> tuple[list[Word], int]:
        word, units = arc.word, split(arc.word.text) or [NO_WORD]
        if not word.optional and len(units) == 1 and units[0] == word.text:
            return [word], arc.rank
        parts = [
            Word(unit, word.optional, False, word.origin, part, len(units))
            for part, unit in enumerate(units)
        ]
        # sclite links a word anew as it cuts it, so in a tie it comes after the words left whole.
        return parts, len(network) + order[arc]

    return _replace_words(network, pieces)


def rewrite_words(network: Network, rewrite: Callable[[str], str]) -> Network:
    """Put each word through a normaliser, which may leave none or several. Its marks are kept."""

    def pieces(arc: Arc) -> tuple[list[Word], int]:
        word = arc.word
        texts = [] if word.text == NO_WORD else rewrite(word.text).split()
        if word.optional and not texts and any(map(str.isalpha, word.text)):
            # A filler that the reference marks as optional is still a hit, as sclite has it.
            texts = [word.text]
        if texts and word.fragment:
            texts[0] = ("-" if word.text.startswith("-") else "") + texts[0].lstrip("-")
            texts[-1] = texts[-1].rstrip("-") + ("-" if word.text.endswith("-") else "")
        return [word._replace(text=text) for text in texts] or [Word(NO_WORD)], arc.rank

    return _replace_words(network, pieces)


def last_arcs(network: Network) -> list[list[int]]:
    """For each arc, then for the end, the arcs that lead to it, best first.

    Arcs are numbered from 1, and 0 stands for the start.
    """
    arriving: dict[int, list[int]] = defaultdict(list, {_START: [0]})
    for number in sorted(range(len(network)), key=lambda at: network[at].rank):
        arriving[network[number].end].append(number + 1)
    return [*(arriving[arc.start] for arc in network), arriving[_END] or [0]]


_Entry = str | list[list["_Entry"]]


def _parse(text: str) -> list[_Entry]:
    """Words, and for each alternation a list of its branches."""
    unclosed: list[list[list[_Entry]]] = [[[]]]
    position = 0
    while found := (_TOKEN_IN_BRACES if unclosed[1:] else _TOKEN).search(text, position):
        token, position = found.group(), found.end()
        if token == "{":
            if len(unclosed) > _DEEPEST:
                raise BadItem(f"nests alternations more than {_DEEPEST} deep")
            unclosed.append([[]])
        elif token == "/" and unclosed[1:]:
            unclosed[-1].append([])
        elif token == "}":
            if not unclosed[1:]:
                raise BadItem("has a } with no { before it")
            branches = unclosed.pop()
            if not all(branches):
                raise BadItem(f"has an alternation with an empty branch (write {NO_WORD} for none)")
            unclosed[-1][-1].append(branches)
        else:
            unclosed[-1][-1].append(token)
    if unclosed[1:]:
        raise BadItem("has a { that is never closed")
    return unclosed[0][0]


def _replace_words(network: Network, pieces: Callable[[Arc], tuple[list[Word], int]]) -> Network:
    arcs: list[Arc] = []
    free = max((arc.end for arc in network), default=_END) + 1
    for arc in network:
        words, rank = pieces(arc)
        nodes = [arc.start, *range(free, free + len(words) - 1), arc.end]
        free += len(words)
        arcs += (Arc(nodes[at], nodes[at + 1], word, rank) for at, word in enumerate(words))
    return arcs


def _depth_first(network: Network) -> Iterator[Arc]:
    leaving = defaultdict(list)
    for arc in network:
        leaving[arc.start].append(arc)
    stack, seen = [_START], {_START}
    while stack:
        for arc in leaving[stack.pop()]:
            yield arc
            if arc.end not in seen:
                seen.add(arc.end)
                stack.append(arc.end)
