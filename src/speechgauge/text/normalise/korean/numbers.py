"""Readings of numbers in Korean: Sino-Korean, and native before counters."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from speechgauge.text.normalise.cjk.numbers import MyriadSpeller, places
from speechgauge.text.normalise.shared.speller import LONGEST_NUMBER, Readings, joined

_DIGITS = "영일이삼사오육칠팔구"
_PLACES = ("", "십", "백", "천")
_MYRIADS = ("", "만 ", "억 ", "조 ")
_NATIVE_ONES = (
    ("",),
    ("한", "하나"),
    ("두", "둘"),
    ("세", "셋", "석", "서"),
    ("네", "넷", "넉", "너"),
    ("다섯",),
    ("여섯",),
    ("일곱",),
    ("여덟",),
    ("아홉",),
)
_NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_SINO_COUNTERS = ("월", "년", "원", "초", "층", "퍼센트", "프로", "%", "개월", "달러", "학년")
_MONTHS = {"6": "유", "10": "시"}
_EVENTS = ("전쟁", "운동", "혁명", "사건", "사태", "민주", "항쟁", "테러", "절")
_DAYS = ("하루", "이틀", "사흘", "나흘", "닷새", "엿새", "이레", "여드레", "아흐레", "열흘")
_SYMBOLS = {
    "&": ("앤", "앤드", "엔"),
    "@": (" 골뱅이 ", " 앳 "),
    "♯": ("샵", "샤프"),
    "#": ("샵", "우물 정"),
    "*": (" 곱하기 ",),
    "%": (" 퍼센트", " 프로"),
    "+": (" 더하기 ", " 플러스 "),
    "×": (" 곱하기 ",),
    "÷": (" 나누기 ",),
}

_UNITS = {
    "%": ("{} 퍼센트", "{} 프로"),
    "°c": ("{} 도", "섭씨 {} 도"),
    "°": ("{} 도",),
    "km/h": ("시속 {} 킬로미터", "시속 {} 킬로", "{} 킬로미터"),
    "km": ("{} 킬로미터", "{} 킬로", "{} 키로"),
    "%p": ("{} 퍼센트 포인트", "{} 프로 포인트"),
    "km2": ("{} 제곱킬로미터",),
    "m2": ("{} 제곱미터", "{} 평방미터"),
    "m": ("{} 미터",),
    "cm": ("{} 센티미터", "{} 센티", "{} 센치"),
    "mm": ("{} 밀리미터", "{} 밀리", "{} 미리"),
    "kg": ("{} 킬로그램", "{} 킬로", "{} 키로"),
    "g": ("{} 그램",),
    "mg": ("{} 밀리그램",),
    "l": ("{} 리터",),
    "ml": ("{} 밀리리터", "{} 밀리", "{} 미리"),
}
_CURRENCIES = {
    "₩": ("{} 원",),
    "$": ("{} 달러", "{} 불"),
    "€": ("{} 유로",),
    "£": ("{} 파운드",),
    "¥": ("{} 엔", "{} 위안"),
}


class KoreanSpeller(MyriadSpeller):
    scales = MappingProxyType(
        {"십": 10, "백": 100, "천": 1000, "만": 10**4, "억": 10**8, "조": 10**12}
    )
    minus = ("마이너스 {}", "영하 {}")
    plus = ("플러스 {}", "영상 {}", "{}")
    point = (" 점 ", " 쩜 ")
    connectors = MappingProxyType(
        {
            "range": ("에서 ", "부터 ", " 내지 "),
            "score": (" 대 ",),
            "dash": ("에 ", " 다시 "),
            "minus": (" 빼기 ",),
            ":": (" 대 ", " 분 "),
        }
    )
    symbols = _SYMBOLS
    units = _UNITS
    currencies = _CURRENCIES
    over = " 분의 "
    date_words = (("년 ",), ("월 ",), ("일",))
    hour = ("{} 시 ",)
    minute = ("{} 분",)
    half = "반"

    def cardinal(self, value: int) -> Readings:
        if not value:
            return ["영", "공", "제로"]
        choices = []
        digits = places(value)
        for index, (digit, power) in enumerate(digits):
            place = _PLACES[power % 4]
            if digit == 1 and (place or (power == 4 and index == 0)):
                choices.append([place, "일" + place])
            else:
                choices.append([_DIGITS[digit] + place])
            if index + 1 == len(digits) or digits[index + 1][1] // 4 < power // 4:
                choices.append([_MYRIADS[power // 4]])
        return [reading.strip() for reading in joined(*choices)]

    def digit_by_digit(self, digits: str) -> Readings:
        reading = "".join(_DIGITS[int(digit)] for digit in digits)
        return [reading, reading.replace("영", "공")]

    def whole(self, digits: str, before: str = "", after: str = "") -> Readings:
        readings = super().whole(digits, before, after)
        counter = after.lstrip()
        if counter.startswith("월") and digits in _MONTHS:
            return [_MONTHS[digits], *readings]
        if len(digits) > LONGEST_NUMBER or counter.startswith(_SINO_COUNTERS):
            return readings
        first = ["첫"] if digits == "1" and counter.startswith(("번째", "째")) else []
        return first + readings + self._native(int(digits))

    def is_name(self, before: str, after: str) -> bool:
        named = after.startswith(("년", "학번")) or before.rstrip().endswith("코로나")
        return named or super().is_name(before, after)

    def number(self, written: str, before: str = "", after: str = "") -> Readings:
        readings = super().number(written, before, after)
        # Events are named for their dates: 6.25 전쟁 is 육이오 전쟁.
        is_date = "." in written and written.replace(".", "", 1).isdigit()
        if is_date and after.lstrip().startswith(_EVENTS):
            return readings + self.digit_by_digit(written.replace(".", ""))
        return readings

    def own_patterns(self) -> Mapping[str, str]:
        return {**super().own_patterns(), "days": r"(?<!월 ?)(?:10|[1-9])일"}

    def read_days(self, match: Any) -> Readings:
        count = int(match[0][:-1])
        return [*joined(self.cardinal(count), ["일"]), _DAYS[count - 1]]

    def _native(self, value: int) -> Readings:
        """Native words reach 99; above that, only the last two digits can be native."""
        high, low = divmod(value, 100)
        if not low:
            return []
        tails = joined([_NATIVE_TENS[low // 10]], _NATIVE_ONES[low % 10])
        if low == 20:
            tails.append("스무")
        return joined(self.cardinal(100 * high) if high else [""], tails)
