# ruff: noqa: E501
"""The standard normaliser forgives spelling, and never sense. The pairs are model-labelled."""

import random

import pytest

import speechgauge
from speechgauge.text.normalise.normalisers import get_normaliser
from speechgauge.text.normalise.pieces import Cutter
from support.samples import AUDIO, read_lines

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

# For each kind and language: pairs that are the same speech, and pairs that are not.
KINDS = {
    "digits": {
        "en": (
            """
            1,000|1000 ; 1.5 million|1,500,000 ; 2 million 500 thousand|2,500,000 ; 2 1/2|2.5 ; 1/2|0.5 ; 1.50|1.5
            555-0142|5550142 ; 555-1234|5551234 ; (212) 555-0142|212-555-0142 ; 1-800-555-0142|1800 555 0142
            7:00 pm|7 pm ; 7.30 pm|7:30 pm ; 7 30|7:30 ; 07:30|7:30 ; 24/7|24-7 ; 10-15|10 to 15 ; 10-15|10, 15
            $5.50|5 dollars 50 ; $0.50|50 cents ; $5|5 USD ; $5m|$5 million ; 2020-05-01|May 1, 2020 ; 2020/05/01|2020-05-01
            half past 7|7:30 ; quarter to 8|7:45 ; 911|9-1-1 ; 1234|1 2 3 4 ; at 7.30|at 7:30 ; 212.555.0142|212-555-0142 ; A 5 MW LAMP|a 5 mW lamp
            10-15|ten fifteen ; 1015|ten fifteen ; 3.125|3 point 125 ; 1990-1995|1990 to 1995 ; 5 mw|5 MW ; 20-5|twenty five
            """,
            """
            1015|10-15 ; 1999|$19.99 ; $7.30|7:30 ; 25|20-5 ; 25|20 5 ; 25|20, 5 ; 105|100-5 ; 1230|12:30 ; 1200|12:00 ; 247|24/7
            150|$1.50 ; 10:15|10-15 ; 10:15|10/15 ; $19.99|19-99 ; $5.50|£5.50 ; 3:30|15:30 ; 2020|20-20 ; 2020|20/20
            123|1, 2, 3 ; 19901995|1990-1995 ; 05/06/2020|06/05/2020 ; 25th|20 5th ; 1200|1000 200 ; 007|7
            12502575|1250-2575 ; 9851014|985-1014 ; 99-51005|995-1005 ; 192.168.1.11|192.168.11.1 ; 10.0.19041|1.00.19041
            1-11-2020|11-1-2020 ; 500-1000|5001000 ; 25|20:5 ; 25|20/5 ; 25%|20-5% ; $25|$20-5 ; 911|9:11 ; 505|$5.05 ; 25 kg|20-5 kg ; 15%|10-5%
            """,
        ),
        "zh": (
            "7点半|7:30 ; 8点一刻|8:15 ; 1万2000|12000 ; 3:2|3-2 ; 3点30分|3:30 ; 1.8米|1米8 ; 13812345678|138 1234 5678 ; 3—5天|3到5天 ; 三、四年|3、4年 ; 21:15|21比15",
            "15|10-5 ; 20|2-10 ; 35年|3-5年 ; 34年|三、四年 ; 123|1、2、3 ; 315|3:15 ; 23万|2~3万 ; 105|100、5 ; 3.5|3-5 ; 20.5|20:5 ; 3.5|3:05 ; 12502575人|1250-2575人 ; 25|20、5",
        ),
        "ja": (
            "7時半|7:30 ; 二、三日|2、3日 ; 二〜三日|2〜3日 ; 2〜3人|二、三人 ; 25日|二五日",
            "23人|2〜3人 ; 23日|二、三日 ; 23日|二三日 ; 25日|二、五日 ; 15人|10〜5人 ; 12回|1、2回 ; 56人|5~6人 ; 123|一、二、三",
        ),
        "ko": ("7시 반에|7:30에 ; 2020.5.6|2020.05.06 ; 010-1234-5678|01012345678 ; 2~3명|두세 명", "15명|10~5명 ; 25일|20, 5일 ; 20일|2~10일"),
        "de": ("halb 8|7:30 ; 3.5.2020|03.05.2020 ; 3€50|3,50 € ; 5,- €|fünf Euro ; 1.000|1000 ; 14.30 Uhr|14:30 Uhr ; 12,50 €|€12.50 ; 3,5|3.5", "1999|19,99 € ; 1930|19:30 ; 105|100-5 ; 7,30 €|7:30 ; 7,30 €|37"),
        "fr": ("1 000|1000 ; 14h30|14:30 ; 06 12 34 56 78|06.12.34.56.78", "25|20-5 ; 80|4-20 ; 70|60-10 ; 200|2-100"),
    },
    "readings": {
        "en": (
            """
            $12.50 a month|twelve dollars and fifty cents a month ; $12.50 a month|twelve fifty a month ; £3.20 a pint|three pounds twenty a pint
            $12.50 in cash|twelve dollars and fifty cents in cash ; $9.99 all in|nine ninety nine all in ; $1.50 an hour|a dollar fifty an hour
            $12.50/month|twelve dollars and fifty cents a month ; $20/mo|twenty dollars a month ; €4.50 per day|four euros fifty per day
            $2.50 try it|two dollars and fifty cents try it ; 1,500 a year|fifteen hundred a year ; $1.5 million a year|one point five million dollars a year
            555-0142|five five five oh one four two ; 555-0142|five five five dash zero one four two ; 555-0142|five five five oh one forty two
            0800|oh eight hundred ; 10-3=7|ten minus three equals seven ; 10 - 3|ten minus three ; 9 p.m.|nine pm ; 9 a.m.|nine a m ; 9p.m.|nine p m
            50p|fifty pence ; 5 in.|five inches ; 5 g|five grams ; 5G|five g ; Dr. Lee|doctor Lee ; Main St.|main street ; St. Louis|saint louis
            9am-5pm|nine a m to five p m ; 5kg-10kg|five kilograms to ten kilograms ; between 5-10|between five and ten
            2x4|two by four ; 5 mp3 files|five mp three files ; top 10|top ten ; EUR 8m|eight million euros ; bob@example.com|bob at example dot com ; 3D|three d ; 476-1453|four seventy six to fourteen fifty three
            """,
            """
            555-0142|five five five minus oh one four two ; 555-0142|five five five one hundred forty two ; 555-1234|five five five minus one two three four
            212-555-1234|two one two to five five five to one two three four ; 10-15 drops|ten minus fifteen drops ; 9 p.m.|nine pence m ; 9 p.m.|nine a.m.
            1080p|ten eighty pence ; 5G|five grams ; 3 in a row|three inches a row ; Dr. Lee|drive Lee ; Main St.|main saint ; 9:00|nine to zero
            top 10|ten Tongan paʻanga ; 007|seven ; 5 mp3|five megapixels three ; 5 a day|five amperes day
            """,
        ),
        "zh": (
            "010-12345678|零一零一二三四五六七八 ; 5-3=2|五减三等于二 ; 2-3|二比三",
            "010-12345678|零一零减一二三四五六七八 ; 138-1234-5678|一三八到一二三四到五六七八 ; 3~5|三减五 ; 3~5|三比五",
        ),
        "ja": ("03-1234-5678|ゼロ三の一二三四の五六七八", "03-1234-5678|〇三から一二三四から五六七八 ; 2〜3|二対三"),
        "de": ("12,50 € im Monat|zwölf Euro fünfzig im Monat ; 12,50 € in bar|zwölf Euro fünfzig in bar", "030-123456|null drei null bis eins zwei drei vier fünf sechs"),
        "es": ("612 345 678|612 34 56 78 ; $12,50 a la semana|doce dólares con cincuenta a la semana", "5 a 10|cinco amperios diez"),
    },
    "signs": {
        "en": (
            """
            –5|minus five ; –5|-5 ; −5|-5 ; 5–10|five to ten ; C#|c sharp ; F♯|F# ; B♭|b flat ; rock & roll|rock and roll ; AT&T|a t and t ; R&amp;D|r and d
            2*3|two times three ; § 5|section five ; press #|press pound ; #metoo|hashtag metoo ; #metoo|metoo ; #1|number one ; -.5|minus point five
            grade A-|grade a minus ; UTC-5|utc minus five ; see B- and T-cells|see b and t cells ; it is a- a cat|it is a a cat
            5 mW|five milliwatts ; in MW|in megawatts ; 5 MW|five MW ; *really*|really ; well – 5 of us|well five of us ; # la la #|la la
            """,
            """
            –5|5 ; ‒5|5 ; –$5|$5 ; -.5|.5 ; –5%|5% ; C#|C ; F# major|F major ; B♭|B ; rock & roll|rock roll ; AT&T|ATT ; a@b|a b ; 2*3|2 3 ; 2^3|2 3 ; 5-3=2|5 3=2 ; § 5|5
            grade A-|grade A ; type O- blood|type O blood ; F#m|Fm ; UTC-5|UTC 5 ; press * now|press now ; 5 mΩ|5 MΩ ; 5 meV|5 MeV
            to —5|to 5 ; 5 mA|5 MA ; 5‰|5 ; press #|press ; #1|1 ; 5 mW|5 MW ; five mW|five MW ; 5 mW|five MW ; 5mV|5MV ; 100 Mb|100 MB ; 10 Mbps|10 MBps ; in mW|in MW ; 5 mW|five megawatts
            """,
        ),
        "zh": ("C#|c sharp ; 你&我|你和我 ; –5度|零下五度 ; 按#号键|按井号键 ; #话题#你好|话题你好", "学C#|学C ; 你&我|你我 ; –5度|5度 ; 5mW|5MW ; 按#号键|按号键"),
        "ja": ("C#|Cシャープ ; Q&A|QアンドA", "C#で|Cで ; Q&A|QA ; –5度|5度"),
        "ko": ("R&D|R앤D", "C#을|C을 ; R&D|RD ; –5도|5도"),
        "de": (
            "Meier & Sohn|Meier und Sohn ; IN MASSEN|in Maßen ; IN MASSEN|in Massen ; Strasse|Straße ; daß|dass ; gewissermaßen|gewissermassen ; 30|dreißig ; MAẞE|Maße",
            "Meier & Sohn|Meier Sohn ; –5 Grad|5 Grad ; in Maßen|in Massen ; Maße|Masse ; Buße|Busse ; Körpermaße|Körpermasse ; das Floß|das floss",
        ),
        "it": ("A & B|A e B", "A & B|A B ; C#|C"),
        "und": ("A&B|A & B", "A & B|A B ; C#|C ; –5|5 ; Maße|Masse"),
    },
    "tags": {
        "en": (
            """
            [his ring]|his ring ; [click here to continue]|click here to continue ; [foreign minister]|foreign minister ; [other]|other ; type <token>|type token ; a <#0.5#> b|a b ; [clears his throat] a|a
            press <enter>|press enter ; [sic] so|sic so ; <Silent Night>|silent night ; [The Sound of Music]|the sound of music ; a [door slams] b|a b
            a <break time="0.5s"/> b|a b ; <speak><prosody rate="slow">a b</prosody> c</speak>|a b c ; <?xml version="1.0"?><speak xml:lang='en'>a</speak>|a
            <sub alias="World Wide Web">WWW</sub>|world wide web ; <say-as interpret-as="cardinal">12</say-as>|twelve ; <p><s>a</s><s>b</s></p>|a b
            un<emphasis>happy</emphasis>|unhappy ; <mstts:express-as style="sad">a</mstts:express-as>|a ; a <!-- b --> c|a c ; <i>a</i>|a
            <audio src="http://a/b.wav"><desc>a bell</desc></audio> c|c ; a <COMMA> b <PERIOD>|a b ; [S1] a [S2] b|a b ; [SPEAKER_00] a|a ; <s> a </s>|a
            [whispers] a [excited] b|a b ; [Laughs] a [coughing]|a ; [vocalized-noise] a|a ; <spoken_noise> a|a ; [inaudible 00:12] a|a ; [upbeat music playing] a|a
            """,
            "press <enter> now|press now ; the [musical] cats|the cats ; [he] left|left ; <sub alias='a b'>c</sub>|c ; a [laughter] b|a laughter b",
        ),
        "zh": ("<红楼梦>很好|红楼梦很好 ; [北京]很好|北京很好 ; [音乐]你好<噪音>|你好 ; <speak>你<break/>好</speak>|你好", "<红楼梦>很好|很好 ; [北京]很好|很好"),
        "ja": ("<重要>です|重要です ; [拍手]はい|はい", "<重要>です|です"),
        "ko": ("<기생충>을|기생충을 ; [음악] 네|네 ; <emphasis>사과</emphasis>를|사과를", "<기생충> 봤다|봤다"),
        "de": ("[Musik] ja|ja", "[Berlin] ja|ja"),
    },
    "tone marks": {"vi": ("Thuỷ khoẻ hoà|Thủy khỏe hòa ; HOÁ|hóa ; ho\u0300a|hoà ; thuý|thúy ; hòan|hoàn", "hóa|hòa ; hoá|hòa ; thuỷ|thúy ; hoa|hoà")},
    "English within": {
        "zh": (
            """
            我觉得 it's the colour|我觉得it is the color ; 这个colour不错|这个color不错 ; 找Mr. Lee|找mister lee ; 这是3rd次|这是third次 ; 用Wi-Fi|用wifi
            他说 it costs $5.50 today|他说it costs five dollars fifty today ; 我们um走|我们走 ; gonna走|going to走 ; 买iPhone 15|买iPhone十五 ; 5G网络|五G网络
            """,
            "我觉得 it's|我觉得 its ; 这个tour|这个tor ; 他说 we're here|他说 were here",
        ),
        "ja": ("このcolourはいい|このcolorはいい ; I'm fineです|I am fineです ; the 1990sの歌|the nineteen ninetiesの歌", "I'll go です|I go です"),
        "ko": ("이 colour가 좋아|이 color가 좋아 ; 그건 don't care 야|그건 do not care 야 ; Dr. Kim 입니다|doctor kim 입니다", "이 colour가|이 collar가"),
    },
}  # fmt: skip


def both_ways(lines):
    for line in lines.strip().splitlines():
        for pair in line.strip().split(" ; "):
            one, other = pair.split("|")
            yield from ((one, other), (other, one))


def is_forgiven(lang, reference, prediction):
    sides = get_normaliser("standard", lang).pair(reference, prediction)
    return len({side.replace(" ", "") if lang in ("zh", "ja") else side for side in sides}) == 1


def rates(lang, reference, prediction, **options):
    module = speechgauge.load("error_rate", lang=lang, **options)
    return module.compute(references=[reference], predictions=[prediction])


@pytest.mark.parametrize(("kind", "lang"), [(k, lang) for k in KINDS for lang in KINDS[k]])
def test_spelling_is_forgiven_and_sense_is_not(kind, lang):
    same, different = KINDS[kind][lang]
    assert [pair for pair in both_ways(same) if not is_forgiven(lang, *pair)] + [
        ("forgiven", *pair) for pair in both_ways(different) if is_forgiven(lang, *pair)
    ] == []


def test_other_numbers_are_told_apart_beside_other_errors_and_in_long_texts():
    assert rates("en", "take 10-15 drops", "bake 1015 crops")["wer"] > 2 / 4
    result = rates("en", "we lost 20-5 again. " * 300, "we lost 25 again. " * 300)
    assert result["wer_hits"] == 900


@pytest.mark.parametrize(
    ("lang", "reference", "prediction", "errors", "length"),
    [
        ("en", "in 1969", "in one thousand nine hundred and sixty nine", 0, 4),
        ("en", "in 1969", "on one thousand nine hundred and sixty nine", 1, 4),
        ("en", "in 1969", "in one thousand nine hundred and sixty eight", 1, 4),
        ("en", "in 1969", "in one thousand eight hundred and sixty nine", 1, 4),
        ("en", "in 1969", "in um well one nine six nine then", 2, 4),
        ("en", "$5.50 each", "five fifty each", 0, 6),
        ("en", "an mp3 file", "an mp three file", 0, 4),
        ("en", "2+2=4", "two plus two is five", 1, 5),
        ("en", "er the end", "ER the end", 0, 2),
        ("zh", "2018年", "两千零一十八年", 0, 5),
        ("zh", "2018年", "两千零一十九年", 1, 5),
        ("zh", "1985人", "一九八四人", 1, 8),
        ("ja", "300円", "さんびゃく円", 0, 3),
        ("ko", "2018년에 갔다", "이천 십 팔 년에 갔다", 0, 2),
        ("ko", "사과 3개", "사과 세 개", 0, 2),
    ],
)
def test_a_number_is_as_long_as_its_usual_reading(lang, reference, prediction, errors, length):
    result = rates(lang, reference, prediction)
    rate = "wer" if "wer" in result else "cer"
    counts = [result[f"{rate}_{name}"] for name in ("substitutions", "deletions", "hits")]
    assert (sum(counts), result[rate]) == (length, errors / length)


def test_a_stored_run_does_not_ask_for_case_to_be_kept(tmp_path):
    rows, folder = [{"references": "Hi you", "predictions": "hi"}], tmp_path / "run"
    first = speechgauge.score(rows, "error_rate", lang="en", output=folder)
    assert speechgauge.score(folder, "error_rate", output=folder).scores == first.scores


def test_a_keyword_in_capitals_is_no_filler():
    result = rates("en", "train an HMM model", "train an arm model", keywords=["HMM"])
    assert (result["keyword_wer_errors"], result["keyword_wer_length"]) == (1, 1)


def test_the_run_without_a_language_is_the_one_to_score_again():
    rows = [{"references": "the grey cat sat on the mat", "predictions": "the cat sat"}]
    runs = {
        name: speechgauge.score(rows, "cjk_bleu", lang=lang)
        for name, lang in (("a", None), ("b", "en"))
    }
    with pytest.raises(speechgauge.InputError, match="Score a again with lang=en"):
        speechgauge.compare(runs)


def test_other_numbers_and_added_fillers_are_errors_of_reading_too():
    assert rates("zh", "10-5个", "15个")["cer_reading"] > 0
    assert rates("zh", "我有3个", "嗯我有三个", fillers="added")["cer_reading"] == 1 / 4


def test_a_wrong_word_that_the_usual_reading_has_is_still_wrong():
    assert rates("en", "1969", "one thousand nineteen hundred and sixty nine")["wer"] > 0


MORE_TEXTS = {
    "en": ["um", "er", "ER", "uh-uh", "it's", "it is", "grey", "Henry VIII", "etc", "and"],
    "zh": ["嗯", "2018年", "的", "两个"],
    "ja": ["えーと", "猫", "ねこ", "1000円"],
    "ko": ["음", "3개를", "2018년", "할 수", "할수"],
    "de": ["äh", "1984", "20-jährige", "Dr."],
    "ar": ["كَتَبَ", "كُتُب", "كتب", "3", "ثَلاثة", "ُ"],
}


@pytest.mark.parametrize("fillers", ["ignore", "added", "count"])
@pytest.mark.parametrize("lang", MORE_TEXTS)
def test_a_reference_has_one_length_whatever_the_prediction(lang, fillers):
    draw, cutter = random.Random(lang), Cutter(lang, finds_fillers=True)
    lines = [lines for kind in KINDS.values() for lines in kind.get(lang, ())]
    texts = [one for own in lines for one, _ in both_ways(own)] + MORE_TEXTS[lang] * 4
    references, predictions = [], []
    for _ in range(60):
        reference = " ".join(draw.choices(texts, k=draw.randint(1, 5)))
        for edits in range(4):
            said = [p if isinstance(p, str) else draw.choice(p) for p in cutter.cut(reference)]
            for _ in range(edits):
                at = draw.randrange(len(said))
                said[at] = draw.choice(["", said[at][1:], f" {draw.choice(texts)} ", said[at] * 2])
            references.append(reference)
            predictions.append("".join(said))
    normaliser = get_normaliser("standard", lang, fillers)
    for reference, prediction in zip(references, predictions, strict=True):
        assert normaliser.pair(reference, prediction)[0] == normaliser.alone(reference)

    def lengths(outputs):
        columns = {"references": references, "predictions": outputs, "lang": [lang] * len(outputs)}
        scores = speechgauge.score(columns, "error_rate", fillers=fillers).scores
        counted = ("substitutions", "deletions", "hits")
        return [sum(scores.get(f"{rate}_{n}", 0) for n in counted) for rate in ("cer", "wer")]

    assert lengths(predictions) == lengths(references) == lengths([""] * len(references))


def test_two_real_systems_are_counted_over_the_same_words(data):
    folder = data / "mt/wmt22/en-zh"
    normaliser = get_normaliser("standard", "zh")
    files = (
        read_lines(folder / name)[:400]
        for name in ("ref.A.txt", "hyp.Online-B.txt", "hyp.HuaweiTSC.txt")
    )
    for reference, *outputs in zip(*files, strict=True):
        assert {normaliser.pair(reference, own)[0] for own in outputs} == {
            normaliser.alone(reference)
        }


@pytest.mark.parametrize(
    ("lang", "script", "heard", "usual", "ignored"),
    [
        ("en", "we left at ten", "we um left at ten", 1 / 4, 0),
        ("en", "we um left at ten", "we uh left at ten", 0, 0),
        ("en", "we um left at ten", "we left at ten", 0, 0),
        ("en", "we um left at ten", "we um um left at uh ten", 2 / 4, 0),
        ("en", "we um left at ten", "we left at um ten", 1 / 4, 0),
        ("zh", "我们走吧", "嗯，我们走吧", 1 / 4, 0),
        ("ja", "えっと、行きます", "えーと行きます", 0, 0),
        ("ja", "行きます", "えーと行きます", 3 / 4, 0),
    ],
)
def test_a_filler_that_the_script_lacks_is_an_error(lang, script, heard, usual, ignored):
    module = speechgauge.load("cer_consistency", lang=lang, asr_model=lambda clips, lang: [heard])
    key = "wer_consistency" if lang == "en" else "cer_consistency"
    columns = {"audio": AUDIO[:1], "text": [script]}
    result = module.compute(**columns)
    assert (
        result[key] == usual and "standard-3+added-fillers" in result["cer_consistency_signature"]
    )
    assert module.compute(**columns, fillers="ignore")[key] == ignored
    assert module.compute(**columns, normalize="whisper")[f"{key}_standard"] == usual


@pytest.mark.parametrize("normalize", ["standard", "basic", "seed-tts"])
def test_case_is_counted_or_refused(normalize):
    with pytest.raises(speechgauge.OptionError, match=f"normalize={normalize} folds case"):
        rates("en", "Hello", "hello", normalize=normalize, ignore_case=False)
    assert rates("zh", "你好A", "你好a", normalize="cv3", ignore_case=False)["cer"] == 1 / 3
    assert rates("en", "Hello", "hello", normalize="none", ignore_case=False)["wer"] == 1
    assert rates("en", "Hello", "hello", normalize=normalize, ignore_case=True)["wer"] == 0
