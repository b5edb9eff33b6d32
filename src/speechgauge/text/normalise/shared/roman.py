"""Roman numerals. Each is also a word or some letters, and is read only if the other side does."""

_VALUES = dict(zip("ivxlcdm", (1, 5, 10, 50, 100, 500, 1000), strict=True))
# Alone, I is nearly always the pronoun, and L, C, D and M are letters.
NUMERAL = (
    r"(?=[ivx]|[lcdm][ivxlcdm])m{0,3}(?:c[md]|d?c{0,3})(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})"
    r"(?<=[ivxlcdm])"
)
# Well formed, but far more often a word or an acronym.
NO_NUMERALS = frozenset({"cc", "cd", "cm", "cv", "dc", "di", "div", "mc", "md", "mi", "mix", "mm"})


def roman_value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
