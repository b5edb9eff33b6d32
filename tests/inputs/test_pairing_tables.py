"""Two tables with no id column, whose rows may not be in step."""

import json

import pandas
import pytest

import speechgauge
from speechgauge import InputError

pytestmark = pytest.mark.filterwarnings("default::speechgauge.SpeechgaugeWarning")

TEXTS = ["open the door", "feed the cat", "good night"]
SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "columns.json": lambda frame, path: frame.to_json(path),
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
}


def by_clip(column, clips, texts):
    rows = ({"audio": clip, column: text} for clip, text in zip(clips, texts, strict=True))
    return "".join(json.dumps(row) + "\n" for row in rows)


def frame_of(index):
    return pandas.DataFrame({"predictions": TEXTS, "references": TEXTS}, index=index)


def reversed_against_itself(score, folder, name, frame):
    SAVERS[name](frame[["predictions"]][::-1], folder / f"h{name}")
    SAVERS[name](frame[["references"]], folder / f"r{name}")
    return score("--predictions", folder / f"h{name}", "--references", folder / f"r{name}")


def test_texts_of_other_clips_are_not_paired_in_order(compare_texts):
    files = (
        by_clip("predictions", ["u2.wav", "u3.wav"], TEXTS[1:]),
        by_clip("references", ["u1.wav", "u2.wav"], TEXTS[:2]),
    )
    done = compare_texts(*files, names=("h.jsonl", "r.jsonl"))
    assert done.code == 2 and "u1" in done.err and "u3" in done.err


def test_texts_are_paired_by_the_name_inside_their_clips_names(compare_texts):
    files = (
        by_clip("predictions", [f"u{n}_16k.wav" for n in (3, 2, 1)], TEXTS[::-1]),
        by_clip("references", [f"u{n}.wav" for n in (1, 2, 3)], TEXTS),
    )
    done = compare_texts(*files, names=("h.jsonl", "r.jsonl"))
    assert done.scores["wer"] == 0 and "names inside their names" in done.err


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("index", [["u1", "u2", "u3"], ["fox", "owl", "elk"]])
def test_an_index_of_names_pairs_the_rows(score, tmp_path, name, index):
    done = reversed_against_itself(score, tmp_path, name, frame_of(index))
    assert done.scores["wer"] == 0 and "the index was read as id" in done.err


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("index", [[4, 7, 5], range(3)])
def test_row_numbers_in_another_order_need_the_users_word(score, tmp_path, name, index):
    done = reversed_against_itself(score, tmp_path, name, frame_of(index))
    assert done.code == 2 and "same row numbers in another order" in done.err
    files = "--predictions", tmp_path / f"h{name}", "--references", tmp_path / f"r{name}"
    assert score(*files, "--column", "id=index").scores["wer"] == 0
    assert score(*files, "--in-order").scores["wer"] == 6 / 8


def test_series_in_another_order_are_refused():
    frame = frame_of(["u1", "u2", "u3"])
    with pytest.raises(InputError, match="same index in another order"):
        speechgauge.score(predictions=frame.predictions[::-1], references=frame.references)
    run = speechgauge.score(
        predictions=frame.predictions[::-1], references=frame.references, in_order=True
    )
    assert run.scores["wer"] == 6 / 8
