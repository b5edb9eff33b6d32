# ruff: noqa: E501
"""The standard normaliser's spellings. The pairs are model-labelled."""

import json
import random

import pytest

import speechgauge
from speechgauge.report.alignment import alignment_html
from speechgauge.text.alignment import Alignment
from speechgauge.text.normalise.normalisers import get_normaliser
from support.samples import read_lines, read_tsv

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

SAME = {
    "en": """
        tyre|tire ; programme|program ; analyse|analyze ; customisably|customizably ; colour-blind|colorblind ; café|cafe
        he'd gone|he had gone ; John's late|John is late ; the dog's barking|the dog is barking ; I'd've|I would have
        won't|will not ; gotta go|got to go ; 'cause I can|because I can ; goin' home|going home ; O.K.|okay
        FBI's|f b i's ; 'Mr. North'|mister north ; Louis XIV|louis the fourteenth ; World War I|world war one
        uh huh|uh-huh ; hmm yes|yes ; <|0.00|> hi <|2.40|>|hi ; [BLANK_AUDIO] hi|hi ; (he said) hi|he said hi
        -3/4|negative three quarters ; CHF 30|thirty swiss francs ; 2 L|two litres ; 3 kWh|three kilowatt hours
        x > 10|x greater than ten ; 24/7|twenty four seven ; any more|anymore
        it isn't|it's not ; I won't|I'll not ; we haven't|we've not ; my name's Bo|my name is Bo ; [Speaker 1] hi|hi
    """,
    "de": """
        am 3.5.2021|am dritten mai zweitausendeinundzwanzig ; um 7:45|um viertel vor acht ; 1,5|anderthalb
        -1/3|minus ein drittel ; z.B.|zum beispiel ; äh ja|ja ; zu Hause|zuhause ; CHF 20|zwanzig franken
    """,
    "fr": """
        le 14/07/1789|le quatorze juillet mille sept cent quatre-vingt-neuf ; 8h15|huit heures et quart
        12,50 €|douze euros cinquante ; cœur|coeur ; XIXe siècle|dix-neuvième siècle ; euh oui|oui
    """,
    "es": """
        el 12/10/1492|el doce de octubre de mil cuatrocientos noventa y dos ; 3:30|tres y media
        12,50 €|doce euros con cincuenta ; 3/4|tres cuartos ; Felipe II|felipe segundo ; 1 de mayo|primero de mayo
    """,
    "ja": """
        取り扱い|取扱 ; 行う|行なう ; サーバー|サーバ ; サリヴァン|サリバン ; 林檎|リンゴ ; 子供|子ども ; 稼動|稼働
        一日中|いちにちじゅう ; えーと今日は|今日は ; ラーメン|らあめん ; 日本|にほん ; 日本|にっぽん ; 本棚|本だな
        アナライザを|アナライザーを ; 5kW|五キロワット
    """,
    "zh": """
        两个人|二个人 ; 房间幺零幺|房间一零一 ; 羣众|群众 ; 伍佰元|五百元 ; GPT-4|gpt four ; 嗯我们走|我们走
        USD 100|一百美元 ; [笑声]你好|你好 ; 【你好】|你好
    """,
    "ko": "할수있다|할 수 있다 ; 음 그래요|그래요 ; 5kW|오 킬로와트 ; 3시간|세 시간 ; 15시|십오 시",
    "ar": "مُحَمَّد|محمد ; كَتَبَ الولد|كتب الوَلَدُ",
    "he": "שָׁלוֹם|שלום",
    "fa": "علي|علی",
    "hi": "हँसी|हंसी ; हिन्दी|हिंदी",
    "ml": "അവന്\u200d|അവൻ",
    "th": "เเมว|แมว ; ดีๆ|ดีดี",
    "ro": "Ştefan|Ștefan",
}
DIFFERENT = {
    "en": """
        the dog's bone|the dog is bone ; Anna's singing was good|Anna is singing was good ; he'll|hell ; so on|soon
        uh-huh|uh-uh ; uh-huh yes|yes ; 5 mm|5 ; the ER|the ; > 10|10 ; 3/4|three four ; 5 kW|5 MW ; 5°C|5°F
        5 USD|5 EUR ; mix|one thousand nine ; tour|tor ; filled|filed ; (hello) you|you ; Henry VIII|Henry VII
        [he said hello to me] ok|ok ; CD|four hundred ; twelve mm|twelve ; it's not|it wasn't
    """,
    "ja": "橋|箸 ; 会う|遭う ; 暑い|熱い ; カード|カド ; あの人|人 ; チーズ|地図 ; 生ビール|せいビール ; 花|ばな ; スキー|スキ ; 庭の木|庭のぎ",
    "zh": "他|她 ; 二月|两月 ; 二手|两手 ; 十二|十两 ; 收拾一下|收十一下 ; 大陆一直|大六一直 ; iphone 15|iphone fifty",
    "ko": "3살|삼 살 ; 3층|세 층 ; 3:00|삼 시",
    "de": "um acht|acht ; fünf mm|fünf ; 1/2|eins zwei ; 7:30|halb sieben",
    "fr": "ou|où ; 3/4|trois quatre",
    "und": "> 10|< 10 ; 1/2|1 2",
    "ar": "عَلِمَ|عُلِمَ",
}


def both_ways(table):
    for lang, lines in table.items():
        for line in lines.strip().splitlines():
            for pair in line.strip().split(" ; "):
                one, other = pair.rsplit("|", 1)
                yield from ((lang, one, other), (lang, other, one))


def is_forgiven(lang, reference, prediction):
    return len(set(get_normaliser("standard", lang).pair(reference, prediction))) == 1


def test_another_spelling_is_no_error():
    assert [case for case in both_ways(SAME) if not is_forgiven(*case)] == []


def test_other_speech_stays_an_error():
    assert [case for case in both_ways(DIFFERENT) if is_forgiven(*case)] == []


@pytest.mark.parametrize(
    ("lang", "written", "usual"),
    [("en", "2020", "twenty twenty"), ("en", "$5", "five dollars"), ("zh", "120个", "一百二十个")],
)
def test_a_number_with_no_partner_takes_its_usual_reading(lang, written, usual):
    assert get_normaliser("standard", lang).pair("", written)[1] == usual


def test_fillers_can_be_counted():
    module = speechgauge.load("error_rate", lang="en")
    pair = {"references": ["so um we left"], "predictions": ["so we left"]}
    ignored, counted = module.compute(**pair), module.compute(**pair, fillers="count")
    assert (ignored["wer"], counted["wer"]) == (0, 1 / 4)
    assert ignored["error_rate_signature"] != counted["error_rate_signature"]
    with pytest.raises(speechgauge.OptionError, match="needs normalize=standard"):
        module.compute(**pair, normalize="basic", fillers="ignore")


def test_the_signature_names_the_version_and_no_other_can_be_asked_for():
    module = speechgauge.load("error_rate", lang="en")
    pair = {"references": ["grey"], "predictions": ["gray"]}
    result = module.compute(**pair)

    assert "|normalize:standard-3+" in result["error_rate_signature"]
    with pytest.raises(speechgauge.OptionError, match=r"is gone.*normalize=standard,"):
        module.compute(**pair, normalize="standard-2")


def test_an_alignment_shows_what_was_forgiven():
    result = speechgauge.load("error_rate", lang="en").compute(
        references=["a grey cat isn't here"], predictions=["a gray cat is not there"], per_item=True
    )
    [runs] = result["error_rate_wer_alignment_per_item"]
    shown = [(run["reference"], run.get("written"), run.get("forgiven")) for run in runs]
    assert shown == [
        ("a", None, None),
        ("grey", "gray", "spelling"),
        ("cat", None, None),
        ("isn't", "is not", "contraction"),
        ("here", None, None),
    ]
    assert Alignment.from_json(runs, " ").steps == "CCCCS"
    assert 'title="written as gray (spelling)"' in alignment_html(runs)


def test_the_error_report_lists_what_was_forgiven(command, tmp_path):
    table = tmp_path / "pairs.tsv"
    table.write_text("references\tpredictions\n猫が寝た\tねこが寝た\n", encoding="utf-8")
    finished = command("score", table, "--metrics", "error_rate", "--error-report", "-")
    assert "Forgiven: 猫 = ねこ (kana)" in finished.out


@pytest.mark.parametrize("lang", ["en", "ja", "zh", "ko", "ar", "th"])
def test_mixed_texts_equal_themselves_and_place_what_is_forgiven(lang):
    normaliser, draw = get_normaliser("standard", lang), random.Random(1)
    texts = [text for code, *pair in both_ways(SAME) if code == lang for text in pair]
    for _ in range(60):
        one, other = (" ".join(draw.choices(texts, k=draw.randint(0, 8))) for _ in range(2))
        assert is_forgiven(lang, one, one)
        pair = normaliser.explained(one, other)
        letters = "".join(pair.reference.split())
        assert all(letters.startswith("".join(s.reference.split()), s.start) for s in pair.forgiven)


def test_a_long_text_is_forgiven_throughout():
    assert is_forgiven(
        "en", "the grey dog isn't here to day " * 800, "the gray dog is not here today " * 800
    )


@pytest.mark.parametrize(
    ("name", "key", "most"),
    [
        ("en_librispeech.whisper-large-v3", "wer", 0.0211),
        ("ja_jsut.whisper-large-v3", "cer", 0.05),
    ],
)
@pytest.mark.slow
def test_real_outputs(data, name, key, most):
    rows = list(map(json.loads, read_lines(data / f"asr_outputs/{name}.jsonl")))
    columns = {side: [row[side] for row in rows] for side in ("references", "predictions")}
    module = speechgauge.load("error_rate", lang=name[:2], error_rates=[key])
    assert module.compute(**columns)[key] <= most


def test_written_and_spoken_numbers(data):
    least = {"ja": 0.92, "zh": 0.9, "en": 0.85, "ko": 0.85, "de": 0.75, "fr": 0.7, "es": 0.65}
    rows = read_tsv(data / "text/written_spoken.tsv")
    for lang, share in least.items():
        normaliser = get_normaliser("standard", lang)
        pairs = [normaliser.pair(r["written"], r["spoken"]) for r in rows if r["lang"] == lang]
        alike = [one.replace(" ", "") == other.replace(" ", "") for one, other in pairs]
        assert sum(alike) / len(alike) >= share, lang
