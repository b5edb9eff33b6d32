"""Every way to give keywords, and what is refused."""

import json
from pathlib import Path

import datasets
import evaluate
import numpy as np
import pandas as pd
import pytest

import speechgauge
from support.samples import AUDIO

pytestmark = [
    pytest.mark.usefixtures("scratch_folder"),
    pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning"),
]

IDS = ["u1", "u2", "u3"]
TEXTS = {
    "references": ["ann flew to new york", "bob stayed", "it rained"],
    "predictions": ["anne flew to new york", "bob strayed", "it rained"],
}
FOR_ALL = ["Ann", "New York", "Bob"]
FOR_EACH = [["Ann", "New York"], ["Bob"], []]
EXPECTED = {"keyword_wer_errors": 1, "keyword_wer_length": 4, "non_keyword_wer_length": 5}


def is_right(scores):
    return {key: scores[key] for key in EXPECTED} == EXPECTED


def write(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return name


def load(**options):
    return speechgauge.load("error_rate", lang="en", **options)


@pytest.fixture
def score(command):
    """The command, on two files whose ids are in another order than the keywords'."""
    for name, texts in TEXTS.items():
        lines = [f"{item}\t{text}\n" for item, text in zip(IDS, texts, strict=True)]
        write(f"{name}.tsv", "".join(reversed(lines)))
    files = ["--references=references.tsv", "--predictions=predictions.tsv"]
    return lambda *words: command(
        "score", *files, "--metrics=error_rate", "--lang=en", "--json", *words
    )


@pytest.mark.parametrize(
    "keywords",
    [
        FOR_ALL,
        set(FOR_ALL),
        np.array(FOR_ALL),
        pd.Series(FOR_ALL),
        "Ann, New York,Bob",
        FOR_EACH,
        [("Ann", "New York"), "Bob", None],
        pd.Series([np.array(FOR_EACH[0]), ["Bob"], np.nan]),
        pd.Series(["Ann, New York", "Bob", np.nan], name="keywords"),
        datasets.Dataset.from_dict({"own": FOR_EACH})["own"],
    ],
    ids=lambda keywords: type(keywords).__name__,
)
def test_in_memory(keywords):
    assert is_right(load().compute(**TEXTS, keywords=keywords))
    assert is_right(speechgauge.score(**TEXTS, keywords=keywords, lang="en").scores)
    assert is_right(speechgauge.score(pd.DataFrame(TEXTS), keywords=keywords, lang="en").scores)


def test_load_add_and_combine():
    assert is_right(load(keywords=Path(write("names", "\n".join(FOR_ALL)))).compute(**TEXTS))
    for module in (load(), speechgauge.combine(["error_rate", "cjk_chrf"], lang="en")):
        module.add(**{name: own[0] for name, own in TEXTS.items()}, keywords=FOR_EACH[0])
        module.add_batch(predictions=[], references=[], keywords=[])
        module.add_batch(**{name: own[1:] for name, own in TEXTS.items()}, keywords=FOR_EACH[1:])
        assert is_right(module.compute())
    stock = evaluate.combine([load(), speechgauge.load("cjk_chrf")])
    assert is_right(stock.compute(**TEXTS, keywords=FOR_ALL))
    assert is_right(stock.compute(**TEXTS, keywords=FOR_EACH))


def test_an_own_metric_keeps_its_column_of_texts():
    def letters(keywords):
        return len(keywords)

    assert speechgauge.load(letters).compute(keywords=["a, b", "cd"])["letters"] == 3


@pytest.mark.parametrize("keywords", [["garden"], [["garden"]]])
def test_both_modules_in_one_run(keywords):
    def hear(clips, lang):
        return ["the pardon was full"]

    texts = {"references": ["The garden was full."], "predictions": ["the garden was"]}
    both = speechgauge.combine(["error_rate", "cer_consistency"], lang="en", asr_model=hear)
    result = both.compute(**texts, text=texts["references"], audio=AUDIO[:1], keywords=keywords)
    assert (result["keyword_wer"], result["non_keyword_wer"]) == (0, 1 / 3)
    assert (result["wer_consistency_keyword"], result["wer_consistency_non_keyword"]) == (1, 0)
    assert result["wer_consistency_non_keyword_length"] == 3
    signed = {
        result[f"{name}_signature"].split("|")[-1] for name in ("error_rate", "cer_consistency")
    }
    assert len(signed) == 1


FILES = {
    "lines.txt": "Ann\r\n\r\n New York \r\nBob",
    "headed.txt": "# our names, by hand\nKeywords\nAnn\nNew York\nBob\n",
    "one_line.txt": "Ann, New York, Bob\n",
    "printed.txt": '["Ann", "New York", "Bob"]\n',
    "list.json": json.dumps(FOR_ALL, indent=1),
    "object.json": json.dumps({"keywords": FOR_ALL}),
    "column.csv": "Term\nAnn\nNew York\nBob\n",
    "bare.csv": "Ann\nNew York\nBob\n",
    "row.csv": "Ann,New York,Bob\n",
    "glossary.csv": "keyword,kind\nAnn,person\nNew York,place\nBob,person\n",
    "each.jsonl": "".join(
        json.dumps({"id": item, "keywords": own}) + "\n"
        for item, own in zip([*IDS, "u4"], [*FOR_EACH, ["rained"]], strict=True)
    ),
    "each.json": json.dumps(dict(zip(IDS, FOR_EACH, strict=True))),
    "each.tsv": "u1\tAnn, New York\nu2\tBob\nu3\n",
    "each.txt": 'u1\t["Ann", "New York"]\nu2\t["Bob"]\nu3\t[]\n',
    "each.csv": 'utt_id,Hotwords\nu1,"Ann,New York"\nu2,Bob\nu3,\n',
}


@pytest.mark.parametrize("name", FILES)
def test_files(score, name):
    write(name, FILES[name])
    assert is_right(score("--keywords", name).scores)
    assert is_right(score(f"--set=keywords={name}").scores)
    files = {name: f"{name}.tsv" for name in TEXTS}
    assert is_right(speechgauge.score(**files, keywords=name, lang="en").scores)


def test_a_named_encoding_and_words_on_the_command_line(score):
    write("names.txt", "Änn\nNew York\nBob\n", "cp1252")
    assert is_right(score("--keywords=names.txt", "--encoding=cp1252").scores)
    assert is_right(score("--set=keywords=Ann,New York,Bob").scores)


def test_beside_nists_files(command):
    for name, texts in TEXTS.items():
        write(f"{name}.trn", "".join(f"{t} (s_{i})\n" for i, t in zip(IDS, texts, strict=True)))
    write("each.json", json.dumps({f"s_{i}": k for i, k in zip(IDS, FOR_EACH, strict=True)}))
    files = [f"--{name}={name}.trn" for name in TEXTS]
    assert is_right(command("score", *files, "--keywords=each.json", "--json").scores)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize(
    "cells",
    [
        FOR_EACH,
        [json.dumps(own) for own in FOR_EACH],
        ["['Ann' 'New York']", "('Bob',)", "set()"],
        ["[Ann, New York]", "Bob", None],
        ["Ann, New York", " Bob ", ""],
        ["Ann; New York;", "Bob", ""],
        ["Ann|New York", "Bob", ""],
        ["Ann、New York", "Bob", ""],
    ],
    ids=lambda cells: str(cells[0]),
)
def test_a_tables_column(command, cells, suffix):
    table, name = pd.DataFrame({"id": IDS, **TEXTS, "Keywords": cells}), f"table.{suffix}"
    if suffix == "jsonl":
        table.to_json(name, orient="records", lines=True)
    else:
        table.to_csv(name, sep="," if suffix == "csv" else "\t", index=False)
    assert is_right(command("score", name, "--lang=en", "--json").scores)
    assert "keyword" not in command("score", name, "--column=keywords=none", "--json").out


def test_an_object_may_leave_its_keywords_out(command):
    rows = [dict(zip(TEXTS, own, strict=True)) for own in zip(*TEXTS.values(), strict=True)]
    rows[0]["keywords"], rows[1]["keywords"] = "Ann, New York", "Bob"
    write("table.jsonl", "\n".join(map(json.dumps, rows)))
    assert is_right(command("score", "table.jsonl", "--lang=en", "--json").scores)


@pytest.mark.parametrize(("name", "mark"), [("table.tsv", "\t"), ("table.csv", ",")])
def test_a_short_row_does_not_score_its_keywords_as_a_text(command, name, mark):
    rows = "references,predictions,keywords\nann flew,ann flew,Ann\nbob stayed,Bob\n"
    refused = command("score", write(name, rows.replace(",", mark)), "--lang=en")
    assert refused.code == 2 and f"line 3 of {name} has 2 cells, not 3" in refused.err


def test_a_comma_may_be_part_of_a_keyword():
    texts = ["smith john has a thousand cats"]
    for cell, found in (("Smith, John; cats", 2), ("1,000 cats,Smith", 2)):
        run = speechgauge.score(
            {"references": texts, "predictions": texts, "keywords": [cell]},
            lang="en",
            per_item=True,
        )
        assert len(run.scores["error_rate_keywords_per_item"][0]) == found


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ('["Ann", "Bob', "neither a JSON list"),
        ([["Ann"]], r"holds \['Ann'\], which is no text"),
        (["Ann", None], "holds None"),
        ({"Ann": 2}, "is of type dict"),
        (1.5, "is of type float"),
        (["a\0"], "NUL"),
        (["a " * 200], "over 200 characters"),
    ],
)
def test_a_bad_cell_is_named_or_skipped(cell, cause):
    keywords = [*FOR_EACH[:2], cell]
    with pytest.raises(speechgauge.BadItemsError, match=f"item 2: keywords .*{cause}"):
        load().compute(**TEXTS, keywords=keywords)
    assert load(on_error="skip").compute(**TEXTS, keywords=keywords)["error_rate_skipped"] == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("missing.txt", None, "missing.txt does not exist"),
        ("lists/names", None, "does not exist"),
        ("empty.txt", "\n", "holds no keyword"),
        ("lines.txt", "Ann, New York\nBob, Eve\n\n", "may hold several keywords"),
        ("wide.csv", "a,b,c\nd,e,f\n", "has no column keywords"),
        ("few.tsv", "u1\tAnn\nu2\tBob\n", "item u3: keywords has no entry in few.tsv"),
        ("other.tsv", "x1\tAnn\nx2\tBob\n", "No id is in both"),
        ("twice.tsv", "u1\tAnn\nu1\tBob\n", "occur more than once"),
        ("nested.json", '[{"keywords": {"a": 1}}]', "which is no text"),
    ],
)
def test_a_bad_file_is_refused(score, name, text, cause):
    finished = score("--keywords", name if text is None else write(name, text))
    assert finished.code == 2
    assert cause in finished.err


def test_what_is_given_in_the_wrong_place_is_refused():
    write("each.json", FILES["each.json"])
    refusals = {
        "one flat list": lambda: load(keywords=FOR_EACH),
        "holds no keyword": lambda: load(keywords=[" "]),
        "no ids to pair": lambda: load(keywords="each.json"),
        "a list for each item": lambda: load().add_batch(**TEXTS, keywords=FOR_ALL),
        "keywords has 2": lambda: load().compute(**TEXTS, keywords=FOR_EACH[:2]),
        "^The option keywords holds None": lambda: load(keywords=["Ann", None]),
        "as Python prints": lambda: load().compute(**TEXTS, keywords=[*map(str, FOR_EACH)]),
    }
    for cause, call in refusals.items():
        with pytest.raises(speechgauge.InputError, match=cause):
            call()


def test_an_empty_list_holds_no_keyword():
    for call in (load().compute, speechgauge.score):
        with pytest.raises(speechgauge.InputError, match="keywords holds no keyword"):
            call(**TEXTS, keywords=[])
