import json
from pathlib import Path

import pandas
import pytest

import speechgauge
from support.panels import rated, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")
ROWS = rated(4, 5)
CLEAN = pandas.DataFrame(ROWS)


def means(data, **how):
    return {name: own["mean"] for name, own in speechgauge.ratings(data, **how).systems.items()}


def same(data, **how):
    return speechgauge.ratings(data, **how).systems == speechgauge.ratings(ROWS).systems


def refusal(data, **how):
    with pytest.raises(speechgauge.InputError) as caught:
        speechgauge.ratings(data, **how)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("r.csv", lambda f, path: f.to_csv(path)),
        ("r.csv", lambda f, path: f.to_csv(path, sep=";", decimal=",", encoding="utf-16")),
        ("r.tsv.gz", lambda f, path: f.to_csv(path, sep="\t", index=False)),
        ("r.xlsx", lambda f, path: f.to_excel(path, startrow=2, index=False)),
        ("r.jsonl", lambda f, path: f.to_json(path, orient="records", lines=True)),
        ("r.parquet", lambda f, path: f.to_parquet(path)),
    ],
)
@pytest.mark.parametrize(
    "headers",
    [
        "system,id,listener,rating",
        "Model Name,Utterance,WorkerId,MOS",
        "Input.system,Input.audio_url,WorkerId,Answer.mos",
        "系统,句子,评分者,评分",
    ],
)
def test_any_table_under_the_usual_headers(name, write, headers):
    write(CLEAN.astype({"rating": float}).set_axis(headers.split(","), axis=1), name)
    assert same(name)


def test_the_order_of_the_rows_changes_nothing():
    found = speechgauge.ratings(CLEAN.sample(frac=1, random_state=0)).systems
    for name, own in speechgauge.ratings(ROWS).systems.items():
        assert found[name] == pytest.approx(own)


@pytest.mark.parametrize("form", ["{} - Good", "{} (良い)", " +{},0 ", "Good ({})", "{}."])
def test_a_rating_as_a_form_writes_it(form):
    assert same(CLEAN.assign(rating=CLEAN.rating.map(form.format)))


def test_speakers_folders_tell_sentences_apart():
    sparse = CLEAN[(CLEAN.system == "a") | (CLEAN.id < "u3")]
    files = {f"u{at}": f"speaker{at // 3}/{at % 3}.wav" for at in range(5)}
    found = speechgauge.ratings(sparse.assign(id=sparse.id.map(files)))
    assert found.comparisons[0]["p"] == speechgauge.ratings(sparse).comparisons[0]["p"]


def test_files_in_folders_are_one_sentence():
    assert speechgauge.ratings(
        CLEAN.assign(file=CLEAN.system + "/" + CLEAN.id + ".wav").drop(columns="id")
    ).comparisons[0]["p"] == pytest.approx(speechgauge.ratings(ROWS).comparisons[0]["p"])


@pytest.mark.parametrize(
    ("cell", "told"),
    [
        (7, "7 is off the scale of MOS, 1 to 5"),
        (55, "55 is off the scale of MOS"),
        (0, "0 is off the scale"),
        ("", "is empty"),
        ("n/a", "'n/a' is not a rating"),
        ("4/5", "'4/5' is not a rating"),
        ("3 or 4", "'3 or 4' is not a rating"),
        ("inf", "'inf' is not a rating"),
    ],
)
def test_a_bad_rating_is_refused_by_name(command, cell, told):
    write_rows("r.csv", [*ROWS[:2], {**ROWS[2], "rating": cell}, *ROWS[3:]])
    finished = command("ratings", "r.csv")
    assert (finished.code, finished.out) == (2, "")
    assert f"data row 3 (L2, a, u0): rating {told}" in finished.err


@pytest.mark.parametrize("column", ["system", "id", "listener"])
def test_a_row_needs_its_names(column):
    assert f"{column} is empty" in refusal([{**ROWS[0], column: None}, *ROWS[1:]])
    assert f"has no column for {column}" in refusal(CLEAN.drop(columns=column))


def test_a_column_that_could_mean_two_things_is_refused():
    both = CLEAN.assign(score=6 - CLEAN.rating)
    assert "could be rating: 'rating' (column 4), 'score' (column 5)" in refusal(both)
    assert same(both, columns={"rating": "rating"})
    unsure = CLEAN.rename(columns={"system": "stimulus"}).drop(columns="id")
    assert "'stimulus' could name a system or a sentence" in refusal(unsure)
    counted = CLEAN.assign(id=range(len(CLEAN)))
    assert "only counts the rows" in refusal(counted)
    assert "could be id" in refusal(counted.assign(utterance=CLEAN.id))
    assert "could be id" in refusal(CLEAN.assign(trial_id=[at % 7 for at in range(len(CLEAN))]))
    assert "only tells the listeners apart" in refusal(CLEAN.assign(id="n" + CLEAN.listener))
    assert same(CLEAN.assign(file=CLEAN.system + CLEAN.id + ".wav"))
    assert same(CLEAN.assign(sentence="It is " + CLEAN.id, rater="x" + CLEAN.listener))


def test_two_questions_make_no_one_mean():
    both = pandas.concat(
        [CLEAN.assign(question="natural"), CLEAN.assign(question="same", rating=1)]
    )
    assert "--where question=VALUE" in refusal(both)
    apart = CLEAN.assign(task=CLEAN.listener.map(lambda name: "same" if name < "L2" else "natural"))
    assert "several questions: same, natural" in refusal(apart)
    assert speechgauge.ratings(CLEAN.assign(question="Speaker similarity")).test == "smos"
    assert same(CLEAN.assign(question=[f"Q{at}" for at in range(len(CLEAN))]))
    assert same(both, where={"question": "natural"})


def test_the_test_is_told_by_headers_and_ratings():
    assert speechgauge.ratings(CLEAN.rename(columns={"rating": "SMOS"})).test == "smos"
    assert speechgauge.ratings(CLEAN.assign(rating=20 * CLEAN.rating)).test == "mushra"
    assert "120 is off the scale of MUSHRA" in refusal(CLEAN.assign(rating=24 * CLEAN.rating))
    wider = speechgauge.ratings(CLEAN.assign(rating=2 * CLEAN.rating), scale=(0, 10))
    assert "|scale:0,10|" in wider.to_json()["signature"]
    assert "needs system_a and system_b" in refusal(ROWS, test="ab")


def paired(values, swapped=lambda value: -value, names=("old", "new")):
    """Every other row has the systems on the other sides."""
    return [
        {
            **dict(zip(("system_a", "system_b"), names[:: -1 if at % 2 else 1], strict=True)),
            "id": f"u{at % 5}",
            "listener": f"L{at // 5}",
            "rating": swapped(value) if at % 2 else value,
        }
        for at, value in enumerate(values)
    ]


def test_cmos_follows_the_sides():
    found = speechgauge.ratings(paired([2, 1, 0, 2, -1, 3] * 5), baseline="old")
    assert (found.test, found.systems["old"]["mean"]) == ("cmos", 0)
    [test], new = found.comparisons, found.systems["new"]
    assert (test["baseline"], test["system"], test["verdict"]) == ("old", "new", "better")
    assert test["difference"] == new["mean"] == pytest.approx(7 / 6)
    assert (test["low"], test["high"], new["ratings"]) == (new["low"], new["high"], 30)
    assert "-4 is off the scale of CMOS, -3 to 3" in refusal(paired([1, 4]))


def test_ab_in_letters_or_names():
    votes = ["b", "B", "a", "tie"] * 5
    by_side = paired(votes, lambda vote: {"a": "b", "b": "a"}.get(vote.lower(), vote))
    by_name = paired([{"a": "old", "b": "new"}.get(vote.lower(), vote) for vote in votes], str)
    for rows in (by_side, by_name):
        found = speechgauge.ratings(rows, baseline="old")
        assert (found.test, found.systems["new"]["mean"]) == ("ab", 0.25)
        assert [*found.preferences[0].values()] == ["old", "new", 0.25, 0.25, 0.5]


def test_doubtful_choices_are_refused():
    assert "may be codes" in refusal(paired([1, 2, 2] * 5, lambda value: 3 - value))
    coded = pandas.DataFrame(paired([1, 1, 0] * 5, int)).assign(system_a="old", system_b="new")
    assert means(coded)["new"] == pytest.approx(2 / 3)
    assert "may be codes" in refusal(coded.rename(columns={"rating": "choice"}))
    assert "may be codes" in refusal(coded, test="ab")
    assert "neither a side nor" in refusal(paired(["good"]))
    assert "off the scale of AB" in refusal(paired(["a", 2], int))
    named = pandas.DataFrame(paired(["a", "a"], str, ("A", "B")))
    assert means(named) == {"A": 0, "B": 0}
    assert "a side or a system's name" in refusal(named.rename(columns={"rating": "winner"}))


def test_the_baseline_of_a_paired_test_is_the_system_that_meets_most():
    rows = [*paired([1] * 10, names=("true", "a")), *paired([-1] * 10, names=("true", "b"))]
    assert means(rows) == {"a": 1, "true": 0, "b": -1}
    assert "No mean for b: never compared with a." in speechgauge.ratings(rows, baseline="a").notes


def webmushra(uuid, sessions):
    head = ["session_test_id", "age", *["session_uuid"] * uuid, "trial_id", "rating_stimulus"]
    lines = [",".join([*head, "rating_score", "rating_time", "rating_comment"])]
    for number, references in enumerate(sessions):
        for trial, reference in enumerate(references):
            for name, value in {"reference": reference, "C1": 40 + number, "anchor35": 5}.items():
                who = ["test", "30", *[f"uuid-{number}"] * uuid]
                lines.append(",".join([*who, f"t{trial}", name, str(value), "900", '"a, b\nc"']))
    Path("mushra.csv").write_text("\n".join(lines) + "\n")
    return "mushra.csv"


@pytest.mark.parametrize(("uuid", "name"), [(True, "uuid-2 (30)"), (False, "session 3 (30)")])
def test_webmushra_with_the_standards_screening(command, uuid, name):
    good = [100] * 20
    file = webmushra(uuid, [[90] * 20, [89] * 3 + good[3:], [89] * 4 + good[4:]])
    finished = command("ratings", file, "--json")
    found = json.loads(finished.out)
    reason = "rated the hidden reference under 90 in 4 of 20 trials"
    assert found["excluded"] == [{"listener": name, "reason": reason}]
    assert f"Left out: {name}, who {reason}." in finished.err
    assert (found["systems"]["C1"]["mean"], found["systems"]["C1"]["listeners"]) == (40.5, 2)
    assert "|screening:reference|" in found["signature"]
    assert means(file, screening=False)["C1"] == 41


def test_the_middle_anchor_screens_where_others_hear_its_fault():
    def rating(who, item):
        return 95 if (item == 0 and who < 4) or (who == 7 and item in (1, 2)) else 60

    rows = [
        {"system": "anchor70", "id": f"u{item}", "listener": f"L{who}", "rating": rating(who, item)}
        for who in range(8)
        for item in range(5)
    ]
    reason = "rated the middle anchor over 90 in 2 of 4 trials"
    assert speechgauge.ratings(rows).excluded == [{"listener": "L7", "reason": reason}]


def test_another_name_for_the_hidden_reference():
    rows = CLEAN.assign(rating=(CLEAN.listener != "L1") * 50 + 45)
    assert "name it with --reference" in speechgauge.ratings(rows).notes[0]
    assert speechgauge.ratings(rows, reference="a").excluded[0]["listener"] == "L1"


def test_traps_and_warm_ups_are_no_ratings():
    traps = [{"listener": f"L{n}", "rating": n + 1, "expected": "1 to 3"} for n in range(4)]
    warm_up = {**ROWS[0], "rating": 5, "kind": "Practice"}
    found = speechgauge.ratings(write_rows("r.csv", [*ROWS, *traps, warm_up]))
    assert found.excluded == [{"listener": "L3", "reason": "gave a wrong answer to 1 of 1 trap"}]
    assert found.systems == speechgauge.ratings(CLEAN[CLEAN.listener != "L3"]).systems
    assert same("r.csv", screening=False)
    assert "The means leave out 1 warm-up and 4 traps." in found.notes
    passed = CLEAN.assign(attention_check=CLEAN.listener != "L0")
    assert "attention_check marks them as traps" in refusal(passed, screening=False)
    assert same(passed, columns={"trap": "none"})
    assert same(CLEAN.assign(is_trap="0.0", expected="NA"))
    assert same(
        [*({**row, "trial_type": "audio"} for row in ROWS), {**ROWS[0], "phase": "training"}]
    )
    assert "No listener" in refusal([*ROWS, *({**trap, "rating": 5} for trap in traps)])


def test_the_standards_words_are_ratings():
    words = dict(enumerate(["Bad", "Poor", "Fair", "Good", "Excellent"], 1))
    assert same(CLEAN.assign(rating=CLEAN.rating.map(words)))


@pytest.mark.parametrize(("column", "name"), [("system", "A"), ("listener", "Ｌ0")])
def test_a_name_in_two_spellings_is_refused(column, name):
    assert f"may be one {column}" in refusal([{**ROWS[0], column: name}, *ROWS[1:]])


def test_the_owner_can_leave_a_listener_out(command):
    found = json.loads(command("ratings", write_rows("r.csv", ROWS), "--exclude=L1", "--json").out)
    assert found["excluded"] == [{"listener": "L1", "reason": "was named by --exclude"}]
    assert found["systems"] == speechgauge.ratings(CLEAN[CLEAN.listener != "L1"]).systems
    assert "has no listener 'L9'" in refusal(ROWS, exclude="L9")


def test_notes_tell_of_repeats_and_of_ids_that_do_not_pair():
    assert "In 40 ratings, a listener rates a clip again" in speechgauge.ratings(ROWS * 2).notes[0]
    [note] = speechgauge.ratings(CLEAN.assign(id=CLEAN.system + CLEAN.id)).notes
    assert "no sentences were paired" in note


def test_a_listener_who_met_no_trap_is_named():
    rows = [
        {"system": "a", "id": f"u{item}", "listener": who, "rating": 3, "expected": ""}
        for who in ("stayed", "quit")
        for item in range(3)
    ]
    trap = {"system": "a", "id": "t", "listener": "stayed", "rating": 1, "expected": "1"}
    notes = speechgauge.ratings([*rows, trap]).notes
    assert "Not screened, having met no trap: quit. Their ratings count." in notes
