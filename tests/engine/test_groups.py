import json

import pytest

from speechgauge.stats import bootstrap as statistics

CJK = [
    ("zh-CN", "今天的火车晚点了二十分钟", "今天火车晚点二十分钟"),
    ("ja", "庭には黄色い花が咲いています", "庭に黄色い花が咲いている"),
    ("Chinese", "请在离开前关上窗户", "离开之前请关上窗户"),
    ("jpn", "窓を閉めてから出てください", "出る前に窓を閉めてください"),
    ("zh", "花园里开满了黄色的花", "花园里开满了黄花"),
]
MIXED = [
    {"id": f"u{at}", "lang": lang, "predictions": said, "references": meant}
    for at, (lang, said, meant) in enumerate(CJK)
]


def test_a_group_scores_as_its_items_do_alone(score, corpus):
    rows = corpus()
    groups = json.loads(score(rows, "--by", "speaker").out)["groups"]["speaker"]
    assert list(groups) == ["s0", "s1", "s2", "s3"]
    alone = score(rows[1::4]).scores
    unsigned = {key: value for key, value in alone.items() if not key.endswith("_signature")}
    assert groups["s1"] == {"items": 6, "scores": unsigned}


def test_the_table_shows_groups_and_no_control_characters(command, score, corpus):
    rows = corpus(6)
    rows[0]["speaker"], rows[1]["speaker"] = "[red]\x1b[2J", None
    score(rows)
    shown = command("score", "manifest.jsonl", "--by", "speaker").out
    assert "[red]\\x1b[2J" in shown and "(none)" in shown and "\x1b" not in shown


def test_an_unknown_column_is_refused(score, corpus):
    for flag in ("--by", "--resample-by"):
        refused = score(corpus(), flag, "talker")
        assert refused.code == 2 and "speaker" in refused.err


def test_each_language_scores_as_it_does_alone(score):
    result = json.loads(score(MIXED).out)
    plain = [{key: row[key] for key in ("id", "predictions", "references")} for row in MIXED]
    zh, ja = score(plain[::2], "--lang", "zh").scores, score(plain[1::2], "--lang", "ja").scores
    assert result["languages"] == {
        "ja": {"items": 2, "scores": ja},
        "zh": {"items": 3, "scores": zh},
    }
    overall = result["scores"]
    assert overall["bleu"] == pytest.approx((zh["bleu"] + ja["bleu"]) / 2)
    assert overall["bleu_low"] < overall["bleu"] < overall["bleu_high"]
    assert overall["cer_hits"] == zh["cer_hits"] + ja["cer_hits"]
    assert "languages:mean" in overall["cjk_bleu_signature"]
    assert score(MIXED[::2]).scores == zh
    assert score(MIXED[::-1]).scores == overall


def test_intervals_do_not_depend_on_how_many_draws_are_made_at_once(score, monkeypatch):
    usual = score(MIXED).scores
    monkeypatch.setattr(statistics, "_WEIGHTS_AT_ONCE", 35)
    assert score(MIXED).scores == pytest.approx(usual)


def test_lists_keep_the_order_of_the_manifest(score):
    flags = ("--set", "per_item=true", "--metrics", "error_rate")
    expected = [score([row], *flags).scores["cer_per_item"][0] for row in MIXED]
    assert score(MIXED, *flags).scores["cer_per_item"] == expected


def test_a_key_that_one_language_lacks_is_not_averaged(score, corpus):
    english = [{**row, "id": f"e{row['id']}", "lang": "en"} for row in corpus(3)]
    result = json.loads(score(MIXED[::2] + english).out)
    assert "wer" not in result["scores"] and "wer" in result["languages"]["en"]["scores"]


def test_a_bad_or_missing_language_names_its_item(score):
    for spelling in ("no such tongue", ""):
        refused = score([*MIXED[:4], {**MIXED[4], "lang": spelling}])
        assert refused.code == 2 and "u4" in refused.err
    filled = score([*MIXED[:4], {**MIXED[4], "lang": ""}], "--lang", "zh")
    assert filled.scores == score(MIXED).scores


def test_groups_are_in_the_order_of_their_numbers(score, corpus):
    rows = [
        {**row, "speaker": name}
        for row, name in zip(corpus(), ["s10", "s2", "10", "9"], strict=False)
    ]
    groups = json.loads(score(rows, "--by", "speaker").out)["groups"]["speaker"]
    assert list(groups) == ["9", "10", "s2", "s10"]
