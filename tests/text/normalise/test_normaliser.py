# ruff: noqa: E501
import random
from fractions import Fraction

import pytest

import speechgauge
from speechgauge.text.normalise.normalisers import get_normaliser
from speechgauge.text.normalise.pieces import Cutter
from support.samples import read_lines, read_tsv


def rates(lang, reference, prediction, **options):
    module = speechgauge.load("error_rate", lang=lang, **options)
    return module.compute(predictions=[prediction], references=[reference])


def pairs(table):
    return [
        (lang, *pair.split("|"))
        for lang, lines in table.items()
        for line in lines.strip().splitlines()
        for pair in line.strip().split(" ; ")
    ]


# Model-labelled: each pair sounds the same.
ALIKE = {
    "zh": """
        10|十 ; 110|一百一十 ; 1005|一千零五 ; 1050人|一千零五十人 ; 200元|两百元 ; 200元|二百元
        10010|一万零一十 ; 100000|十万 ; 20000|两万 ; 12000|一万二 ; 150块|一百五块 ; 120000000|一亿两千万
        3.5万|三点五万 ; 3.5万|三万五千 ; 1.5万|15000 ; 2万|两万 ; 1万2|一万二 ; 3亿2000万|三亿两千万
        0.5%|百分之零点五 ; 100%|百分之百 ; 3-5%|百分之三到五 ; 3%-5%|百分之三到百分之五 ; 3到5天|3-5天
        -5度|零下五度 ; -5℃|负五摄氏度 ; 1/3|三分之一 ; 3:30|三点半 ; 8:05|八点零五分 ; 2:00|两点
        3:2|三比二 ; ¥50|五十元 ; $20|二十美元 ; ¥3.5|三块五 ; 5kg|五公斤 ; 98年|九八年 ; 第2名|第二名
        拨打110|拨打幺幺零 ; 138-1234-5678|一三八一二三四五六七八 ; 2020-05-01|二零二零年五月一日
        ２０１８ 年|二〇一八年 ; 2個|兩個 ; 看著他|看着他 ; 顯著|显著 ; 裡面|里面 ; 3月-5月|三月到五月
        2018年有2个人花了3.5万元|二零一八年有两个人花了三万五千元 ; 1,000|1000 ; 好♪😀|好
        2018年|二○一八年 ; -5%|百分之负五 ; 3·15晚会|三一五晚会 ; G20|G二零 ; 10㎡|十平方米 ; 1.8米|一米八
        1米75|一米七五 ; 9.9块|九块九 ; 2.5小时|两个半小时 ; 85折|八五折 ; 1+1=2|一加一等于二 ; 1.2亿|一亿二
        有100，200人|有一百两百人 ; -10~-5度|零下十到零下五度 ; 甚麼|什么 ; 看著名單|看着名单 ; US$5|五美元
    """,
    "ja": """
        1000円|千円 ; 10000|一万 ; 1000万|一千万 ; 1,234|千二百三十四 ; 2018年|二〇一八年 ; 3.5倍|三点五倍
        1つ|ひとつ ; 3つ|みっつ ; 2人|ふたり ; 2人|二人 ; 20日|はつか ; 300|さんびゃく ; 0|ゼロ ; ¥500|五百円
        3:30|三時半 ; 1/3|三分の一 ; -5度|マイナス五度 ; 1万2000円|一万二千円 ; 5km|五キロ ; 12人|十二人
        50%|五十％ ; 10㎡|十平方メートル ; 1+1|一足す一
    """,
    "ko": """
        10000원|만 원 ; 1만 원|만 원 ; 20살|스무 살 ; 21명|스물한 명 ; 6월|유월 ; 10월|시월 ; 1번째|첫 번째
        3.5배|삼 점 오 배 ; 50%|오십 퍼센트 ; 50%|오십 프로 ; 3:30|세 시 반 ; 3시 20분|세 시 이십 분
        1억 2천만|일억 이천만 ; 010-1234-5678|공일공 일이삼사 오육칠팔 ; 2018년|이천십팔 년 ; -5도|영하 오 도
        '사과'를|사과를 ; 1/3|삼 분의 일 ; 120명|백스무 명 ; $5|오 달러
        2일|이틀 ; 2~3명|두세 명 ; 6.25 전쟁|육이오 전쟁 ; 3·1 운동|삼일 운동 ; 3%p|삼 퍼센트 포인트 ; 98년|구팔 년
    """,
    "en": """
        101|one hundred and one ; 100|a hundred ; 2005|two thousand and five ; 2018|twenty eighteen
        1905|nineteen oh five ; 1900|nineteen hundred ; 1,500|fifteen hundred ; 1,000,000|a million
        3.14|three point one four ; 0.5|point five ; 21st|twenty-first ; the 1980s|the nineteen eighties
        the '90s|the nineties ; 5%|five per cent ; $1|a dollar ; $5.50|five dollars and fifty cents
        $2.5 million|two point five million dollars ; £20|twenty pounds ; -5|minus five ; 007|double oh seven
        3:30 p.m.|three thirty pm ; 7:00|seven o'clock ; 1/2|a half ; 2 3/4|two and three quarters
        May 5|May fifth ; 5-10|five to ten ; 10 km|ten kilometres ; Dr. Lee|doctor Lee ; R&D|r and d
        the U.S.|the US ; COVID-19|covid nineteen ; 911|nine one one ; No. 5|number five ; 'tis|tis
        1,234,567|one million two hundred and thirty-four thousand five hundred and sixty-seven
        1.5 million|1,500,000 ; 20°C|twenty degrees celsius ; mp3|mp three ; 0.05|zero point oh five
        $5-10 million|five to ten million dollars ; $5-$10|five to ten dollars ; Sept. 11|September eleventh
        10.30 am|ten thirty a m ; 2+2=4|two plus two equals four ; Apollo 13's|Apollo thirteen's
        50 percent|fifty per cent ; Gen. Lee|General Lee ; 500,000|half a million
        $5 to 10 people|five dollars to ten people ; $5.50 to $6.50|five fifty to six fifty
    """,
    "de": """
        1 Tag|ein Tag ; 100|hundert ; 1984|neunzehnhundertvierundachtzig ; 3,5|drei Komma fünf
        1.000 Euro|tausend Euro ; 5 %|fünf Prozent ; am 3. Mai|am dritten Mai ; 5 €|fünf Euro
        STRASSE|Straße ; -5|minus fünf ; 14:30 Uhr|vierzehn Uhr dreißig ; 20-jährige|zwanzigjährige
        20 °C|zwanzig Grad ; 3,50 Euro|drei Euro fünfzig ; 2/3|zwei Drittel ; 2:1|zwei zu eins
    """,
    "fr": "21 jours|vingt et un jours ; 1er|premier ; 80|quatre-vingts ; 2,5|deux virgule cinq ; 14h30|quatorze heures trente",
    "es": "21 días|veintiún días ; 200|doscientas ; 50%|cincuenta por ciento",
    "ru": "2 книги|две книги ; 1000|тысяча ; 3|трёх ; 3,5|три целых пять десятых",
    "hi": "२१|इक्कीस ; 50%|पचास प्रतिशत ; 1,00,000|एक लाख",
    "th": "21 วัน|ยี่สิบเอ็ดวัน ; ๕|ห้า",
    "tr": "IŞIK İyi|ışık iyi ; 3|üç ; %50|yüzde elli",
    "nb": "20|tjue",
}
DIFFERENT = {
    "zh": """
        万一|10001 ; 15|50 ; 0.5|5 ; 1/3|13 ; 5%|5 ; 2月|两月 ; 第2|第两 ; 12|十两 ; 105|一百五 ; 10²|102
        温度-5度|温度5度 ; 1万|1 ; 一百|壹佰万 ; 3:30|330 ; 1.5|1.05 ; ¥5|$6 ; 5>3|5<3 ; 二○一八|二一八
    """,
    "ja": "3月|四月 ; 3.5|35 ; 国|國 ; おばさん|おばあさん ; 100|千",
    "ko": "천사|1005 ; 3월|세 월 ; 3개|네 개 ; 3.5|35",
    "en": "15|fifty ; 1.5|15 ; $5|5 ; -5|5 ; 3rd|three ; it's|its ; C++|C ; 5%|5 ; 12|one two ; 1/3|3rd ; co op|company op",
    "ru": "3,5|3,7",
    "hu": "2000|20000",
    "sl": "2000|3000",
    "bg": "3,5|3 5",
    "de": "1,5|15 ; 1.500|1,5",
    "zu": "1.5|15 ; -5|5 ; 5%|5 ; -7|-8",
}


@pytest.mark.parametrize(("lang", "one", "other"), pairs(ALIKE))
def test_what_sounds_alike_is_no_error(lang, one, other):
    for result in (rates(lang, one, other), rates(lang, other, one)):
        assert [result.get(key, 0) for key in ("cer", "wer", "cer_reading")] == [0, 0, 0]


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
@pytest.mark.parametrize(("lang", "one", "other"), pairs(DIFFERENT))
def test_what_sounds_different_is_an_error(lang, one, other):
    assert rates(lang, one, other)["cer"] > 0
    assert rates(lang, other, one)["cer"] > 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3月", "さんがつ"),
        ("二人で", "ふたりで"),
        ("300円", "さんびゃくえん"),
        ("ビール", "びいる"),
        ("東京", "トーキョー"),
        ("1本と三本と六個", "いっぽんとさんぼんとろっこ"),
        ("4時10分", "よじじゅっぷん"),
        ("四月一日から十四日まで", "しがつついたちからじゅうよっかまで"),
        ("一日かかる", "いちにちかかる"),
        ("唯一人間の八百屋", "ゆいいつにんげんのやおや"),
        ("Ｋは", "ケーは"),
    ],
)
def test_japanese_readings(one, other):
    assert rates("ja", one, other)["cer_reading"] == 0


def test_a_tone_does_not_depend_on_which_phrases_the_dictionary_lists():
    assert rates("zh", "不是一起", "不事一启")["cer_reading"] == 0


def test_a_wrong_number_keeps_its_words_whole():
    pair = get_normaliser("standard", "en").pair("one million two hundred", "1.2 million")
    assert pair[1] == "one point two million"


def test_a_long_list_of_numbers_is_matched():
    written, spoken = "1984, 150, " * 600, "nineteen eighty four a hundred and fifty " * 600
    assert rates("en", written, spoken)["wer"] == 0


@pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
@pytest.mark.parametrize("name", ["normalisation", "spelling", "sense"])
def test_the_labelled_pairs(data, name):
    for row in read_tsv(data / f"text/{name}.tsv"):
        value = rates(row["lang"], row["reference"], row["prediction"])[row["key"]]
        if row["value"] == ">0":
            assert value > 0, row
        else:
            assert value == pytest.approx(float(Fraction(row["value"]))), row


@pytest.mark.parametrize(
    ("lang", "basic", "standard", "reading"),
    [
        ("zh", 0.264, 0.163, 0.116),
        ("ja", 0.243, 0.105, 0.086),
        ("ko", 0.106, 0.088, 0),
    ],
)
def test_the_rates_of_real_transcripts(data, lang, basic, standard, reading):
    rows = [
        r for r in read_tsv(data / "speech_cjk/whisper_base_transcripts.tsv") if r["lang"] == lang
    ]
    columns = {
        "predictions": [r["transcript"] for r in rows],
        "references": [r["text"] for r in rows],
    }
    module = speechgauge.load("error_rate")
    assert module.compute(**columns, normalize="basic")["cer"] == pytest.approx(basic, abs=5e-4)
    result = module.compute(**columns)
    assert result["cer"] == pytest.approx(standard, abs=5e-4)
    assert result.get("cer_reading", 0) == pytest.approx(reading, abs=5e-4)


@pytest.mark.parametrize(
    ("lang", "words"),
    [("zh", "我们有人走了"), ("ja", "私は行く"), ("ko", "그는갔다"), ("en", ["we", "saw", "cats"])],
)
@pytest.mark.parametrize("numbers", [3, 400])
def test_any_mix_of_readings_matches(lang, words, numbers):
    normaliser, draw = get_normaliser("standard", lang), random.Random(numbers)
    for _ in range(1200 // numbers):
        amounts = (draw.randrange(10 ** draw.randint(1, 7)) for _ in range(numbers))
        written = " ".join(f"{draw.choice(words)} {amount}" for amount in amounts)
        pieces = Cutter(lang, finds_fillers=False).cut(written)
        spoken = "".join(p if isinstance(p, str) else draw.choice(p) for p in pieces)
        reference, prediction = normaliser.pair(written, spoken)
        assert reference == prediction


@pytest.mark.parametrize("lang", ["zh", "ja", "ko", "en", "de", "ru", "th", "und"])
def test_no_text_breaks_the_normaliser(lang):
    normaliser, draw = get_normaliser("standard", lang), random.Random(0)
    parts = [
        *"0019.,:/-+%$¥€°·<= 米块일본本万千億만年月'’st\0\u0301²½",
        "9" * 30,
        "00",
        "may ",
        "km",
    ]
    assert len(set(normaliser.pair("1" * 5000, "1" * 5000 + "."))) == 1
    for _ in range(200):
        one, other = ("".join(draw.choices(parts, k=draw.randint(0, 7))) for _ in range(2))
        assert len(set(normaliser.pair(one, one))) == 1
        assert all(side == side.strip() for side in normaliser.pair(one, other))


def test_marks_of_real_text_survive(data):
    normaliser = get_normaliser("standard", "th")
    for line in read_lines(data / "mt/ntrex/newstest2019-ref.tha.txt")[:200]:
        if not any(map(str.isdigit, line)):
            assert [c for c in normaliser.alone(line) if c in "ิีึืุู่้๊๋ั็"] == [c for c in line if c in "ิีึืุู่้๊๋ั็"]


def test_basic_and_none_fold_less():
    assert rates("zh", "2个ＡB", "两個ab。", normalize="basic")["cer"] == 3 / 4
    assert rates("en", "Hello, you", "hello you", normalize="none")["wer"] == 1 / 2


def test_seed_tts_protocol():
    english = get_normaliser("seed-tts", "en")
    assert english.pair("A well-known $5, it's", "It’s") == ("a wellknown 5 it's", "its")
    chinese = get_normaliser("seed-tts", "zh")
    assert chinese.pair("開會，2个AB。", "開會：两个《ab》") == ("開會2个AB", "开会两个ab")


def test_digits_that_cannot_be_read_are_reported():
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="Set lang"):
        assert rates("und", "fifty turns", "50 turns")["wer"] == 1 / 2
