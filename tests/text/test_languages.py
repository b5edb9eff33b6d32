import pytest

import speechgauge
from speechgauge.text.languages import detect_language, language_code
from support.samples import read_lines

SPELLINGS = {
    "zh": [
        "zh",
        "ZH",
        "zh-CN",
        "zh_TW",
        "zho_Hans",
        "cmn",
        "cmn_hans_cn",
        "Chinese",
        "chi",
        "中文",
    ],
    "ja": ["ja", "jpn", "jpn_Jpan", "ja_jp", "Japanese", "日本語"],
    "ko": ["ko-KR", "kor_Hang", "Korean", "한국어"],
    "en": ["en-US", "eng_Latn", "English"],
    "de": ["deu", "ger", "German", "Deutsch"],
    "yue": ["yue_Hant", "Cantonese"],
    "ar": ["arb_Arab"],
    "th": ["Thai"],
    "lo": ["Lao"],
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_spellings(code):
    assert {language_code(spelling) for spelling in SPELLINGS[code]} == {code}


@pytest.mark.parametrize(
    "name", ["xx", "jp", "kr", "Chinees", "not a language", "zz-ZZ", "42", "x-a"]
)
def test_an_unknown_language_is_refused_at_load(name):
    with pytest.raises(speechgauge.OptionError, match=name):
        speechgauge.load("cjk_bleu", lang=name)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("我用iPhone", "zh"),
        ("東京へ行く", "ja"),
        ("大韓民國의 수도는", "ko"),
        ("Привет", "und"),
        ("", "und"),
    ],
)
def test_the_script_shows_the_language(text, code):
    assert detect_language([text]) == code


def test_the_script_of_real_text(data):
    files = {
        "ref.jpn": "ja",
        "ref.kor": "ko",
        "ref.tha": "th",
        "ref.zho-TW": "zh",
        "src.eng": "und",
    }
    for name, code in files.items():
        assert detect_language(read_lines(data / f"mt/ntrex/newstest2019-{name}.txt")[:50]) == code
