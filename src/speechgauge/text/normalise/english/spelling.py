"""The kinds of spelling that English forgives."""

import regex

from speechgauge.text.normalise.english.british import american, british_spellings
from speechgauge.text.normalise.english.contractions import contractions
from speechgauge.text.normalise.shared.respelling import both_ways
from speechgauge.text.normalise.shared.spacing import joins

# Words that are said differently once they are joined: so on, soon.
_FALSE_JOINS = regex.compile(
    r"(?:[bhmw]e [aei]\w+|[dgnst]o (?!one$)[aiou]\w+|the rapists?|now here|not able|no table"
    r"|to get her|of ten|so me|we re|we ll|he ll|she ll|i ll|can t|won t)"
)
ENGLISH_SPELLINGS = (
    british_spellings,
    both_ways(contractions),
    both_ways(joins(american, _FALSE_JOINS)),
)
