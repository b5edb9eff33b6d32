"""Japanese sounds of hesitation."""

# After these, the same sound only draws out a word, as in ねえー.
_NOT_AFTER_E = r"(?<![えけせてねへめれげぜでべぺ]\W{0,3})"
_NOT_AFTER_A = r"(?<![あかさたなまやらわがざだばぱゃ]\W{0,3})"
JAPANESE_FILLERS = (
    rf"{_NOT_AFTER_E}(?:え[ーぇ]+っ?と|ええっと|えっと|え[ーぇ])ー*"
    rf"|{_NOT_AFTER_A}あー++(?!ん|いう)|[あそ]のー+|うー+ん"
)
