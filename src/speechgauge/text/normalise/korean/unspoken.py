"""What is written in Korean and is no word: fillers, the names in tags, and quotation marks."""

import regex

KOREAN_FILLERS = "으?음+|어+|흠"
KOREAN_EVENTS = r"웃음(?:소리)?|박수|음악|기침|한숨|잡음|소음|침묵|숨소리"
# A particle follows a closing quote without a space, and belongs to the quoted word.
BEFORE_PARTICLE = regex.compile(r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"']+(?=\p{Hangul})")
