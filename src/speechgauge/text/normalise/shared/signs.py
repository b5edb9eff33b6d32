"""Signs that Unicode calls punctuation or decoration, and the places where they are said."""

# Beside a number these are said. Doubled, or in an arrow, they are decoration.
COMPARISON = (
    r"(?<![<>=-])[<>](?==? ?[-−+$€£¥]?\.?\d)=?|(?<=(?:\d%?|\b[a-z]) )[<>]=?(?= [a-z]\b)|[≤≥]"
)
SHARP = r"♯|#(?<=(?<![a-z])[a-gj]#)(?=(?:m|maj|min|dim|aug|sus)?(?![a-z#]))"
# The key of a telephone, but no hashtag, heading or subtitle's sign for singing.
_HASH = r"#(?:(?<=\w #)(?<!(?:^|\n)#.{0,200})(?![\w#]| \d)|(?=号?键|を押|ボタン))"
SPOKEN_SIGN = rf"[&@§‰♭]|{_HASH}|\*(?<=\w \*)(?![\w*])|[*^](?<=[\d)] ?.)(?= ?[-−(]?\d)"
# The first letter tells a thousandth from a million.
CASED_UNIT = r"[mM](?:Wh?|e?V|J|N|Hz|Pa|Ω)"
