import json

import pytest

from speechgauge.inputs.meetings import is_meeting
from speechgauge.inputs.sources import Sources
from support.meetings import turns
from support.samples import AUDIO

REFERENCE = turns(
    ("Ann", 0, 2, "shall we begin"),
    ("Bo", 2, 5, "yes i have the figures"),
    ("Ann", 5, 7.5, "read them"),
)
OUTPUT = turns(
    ("00", 0, 2, "shall we begin"),
    ("01", 2, 5, "yes i have the fingers"),
    ("01", 5, 7.5, "read them"),
)
BOTH = ("--metrics", "speaker_error_rate,der", "--lang", "en")


def lines(pattern, side, name="m1"):
    def clock(time):
        return f"00:00:{time:06.3f}"

    return "".join(
        pattern.format(
            n=number,
            id=name,
            who=turn["speaker"],
            a=turn["start_time"],
            b=turn["end_time"],
            length=turn["end_time"] - turn["start_time"],
            cue=f"{clock(turn['start_time'])} --> {clock(turn['end_time'])}",
            text=turn["words"],
        )
        + "\n"
        for number, turn in enumerate(side, 1)
    )


def seglst(side, name="m1"):
    return json.dumps([{"session_id": name, **turn} for turn in side], indent=1)


def whisperx(side):
    segments = [
        {
            "start": turn["start_time"],
            "end": turn["end_time"],
            "text": f" {turn['words']}",
            "words": [{"word": word} for word in turn["words"].split()],
            **({"speaker": f"SPEAKER_{turn['speaker']}"} if turn["speaker"] else {}),
        }
        for turn in side
    ]
    return json.dumps({"segments": segments, "word_segments": [], "language": "en"})


STM, RTTM = "{id} 1 {who} {a} {b} {text}", "SPEAKER {id} 1 {a} {length} <NA> <NA> {who} <NA> <NA>"
TIMED = {
    "seglst.json": seglst(OUTPUT),
    "seglst.jsonl": "\n".join(json.dumps({"session_id": "m1", **turn}) for turn in OUTPUT),
    "quoted.json": seglst([{n: str(v) for n, v in turn.items()} for turn in OUTPUT]),
    "plain.stm": ";; a comment\n" + lines(STM, OUTPUT[::-1]),
    "labels.STM": lines(STM.replace("{text}", "<o,f0,male> {text}"), OUTPUT),
    "whisperx.json": whisperx(OUTPUT),
    "whisperx.srt": lines("{n}\n{cue}\n[SPEAKER_{who}]: {text}\n", OUTPUT).replace(".", ","),
    "voices.vtt": "WEBVTT\n\n" + lines("{cue}\n<v Person {who}><i>{text}</i></v>\n", OUTPUT),
    "names.vtt": "WEBVTT\n\n" + lines("{n}\n{cue}\nGuest {who}: {text}\n", OUTPUT),
    "renamed.srt": lines("{n}\n{cue}\nSpeaker {who}: {text}\n", OUTPUT).replace(
        "Speaker 01", "Bo Li"
    ),
    "changes.srt": lines("{n}\n{cue}\nHOST{who}: {text}\n", OUTPUT).replace("HOST01: read", "read"),
}


@pytest.mark.parametrize("name", TIMED)
@pytest.mark.parametrize("saved", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-16")])
def test_every_format_gives_the_same_scores(compare_texts, name, saved):
    found = compare_texts(saved(TIMED[name]), seglst(REFERENCE), names=(name, "ref.json")).scores
    assert [found[key] for key in ("cpwer", "tcpwer", "der")] == pytest.approx([0.5, 0.5, 1 / 3])


@pytest.mark.parametrize(
    "text",
    [
        lines("[S{who}] {text}", OUTPUT),
        lines("Speaker {who}: {text}", OUTPUT),
        lines("[SPEAKER_{who}]: {text}", OUTPUT).replace("\n", " "),
    ],
)
def test_text_with_tags(compare_texts, text):
    found = compare_texts(text, lines(STM, REFERENCE), "--lang=en", names=("hyp.txt", "ref.stm"))
    assert found.scores["cpwer"] == 0.5
    assert not {"tcpwer", "der"} & found.scores.keys()


@pytest.mark.parametrize("ids", [("", ""), ("m_1 ", "m_2 "), ("m1\t", "m2\t")])
def test_a_conversation_on_each_line(compare_texts, ids):
    references = f"{ids[0]}[S1] good day [S2] hello there\n{ids[1]}[S1] see you [S2] bye now\n"
    output = references.replace("[S2] bye", "bye")
    assert compare_texts(output, references, "--lang=en").scores["cpwer"] == 0.5
    plain = compare_texts(output, references, "--lang=en", "--metrics=error_rate")
    assert plain.scores["wer"] == 0 and "use speaker_error_rate" in plain.out + plain.err
    refused = compare_texts(output, references, "--metrics=cjk_bleu")
    assert "which cjk_bleu would score as words" in refused.err


def test_lines_that_may_be_turns_or_recordings_are_refused(compare_texts):
    text = "[S1] good day\n[S2] hello [S1] yes\n[S1] see you\n[S2] bye\n"
    for more in ((), BOTH):
        assert "several speaker tags in line 2, but not" in compare_texts(text, text, *more).err
    turns_alone = text.replace(" [S1]", "\n[S1]")
    assert "name the metric speaker_error_rate" in compare_texts(turns_alone, turns_alone).err
    swapped = turns_alone.replace("[S2] bye", "[S1] bye")
    assert (
        compare_texts(swapped, turns_alone, BOTH[0], "speaker_error_rate", *BOTH[2:]).scores[
            "cpwer"
        ]
        == 2 / 7
    )


@pytest.mark.parametrize(
    "cues",
    [
        ["ANN: a", "b", "BO: c", "BO: d", "ANN: e", "one thing f"],
        ["Ann: a", "b", "Bo: c", "d", "Ann: e", "One thing: f"],
    ],
)
def test_subtitles_that_name_a_speaker_at_each_change(compare_texts, cues):
    text = lines(
        "{n}\n{cue}\n{text}\n", turns(*(("", n, n + 1, cue) for n, cue in enumerate(cues)))
    )
    words = ("--metrics=speaker_error_rate", "--lang=en")
    found = compare_texts(
        text, "[S1] a b [S2] c d [S1] e one thing f", *words, names=("a.srt", "b.txt")
    )
    assert found.scores["cpwer"] == 0
    assert "A cue with no name went to the last one" in found.err


def test_subtitles_that_name_speakers_by_no_clear_rule_are_refused(compare_texts):
    cues = ["ANN: a", "ANN: b", "c", "BO: d", "BO: e", "f"]
    text = lines(
        "{n}\n{cue}\n{text}\n", turns(*(("", n, n + 1, cue) for n, cue in enumerate(cues)))
    )
    words = ("--metrics=speaker_error_rate", "--lang=en")
    found = compare_texts(text, "[S1] a b c [S2] d e f", *words, names=("a.srt", "b.txt"))
    assert found.code == 2 and "no speaker in the cues 3, 6" in found.err


def test_a_manifest_that_names_sessions_and_speakers_is_no_seglst(compare_texts):
    rows = [{"id": f"u{n}", "session_id": "m", "speaker": "A", "text": "good day"} for n in (1, 2)]
    texts = [json.dumps(rows)] * 2
    assert compare_texts(*texts, "--lang=en", names=("a.json", "b.json")).scores["wer"] == 0


def test_one_turn_without_words_does_not_cost_the_word_error_rate_unseen(compare_texts):
    output = seglst([*OUTPUT[:2], {**OUTPUT[2], "words": None}])
    refused = compare_texts(output, seglst(REFERENCE), "--lang=en", names=("a.json", "b.json"))
    assert "no words in 1 turn, such as that of 01 at 5 s" in refused.err


def test_two_clips_are_not_looked_into_for_tags():
    assert not is_meeting(Sources(given=[("predictions", AUDIO[0]), ("references", AUDIO[1])]))


def test_tags_on_one_side_get_the_plain_error_rate_alone(compare_texts):
    found = compare_texts("[S1] a b [S2] c\n[S1] d [S2] e\n", "a b c\nd e\n", "--lang=en").scores
    assert found["wer"] == 0 and "chrf" not in found


def test_a_manifest_of_turns(score, write):
    rows = [
        {"id": "m1", "references": REFERENCE, "predictions": OUTPUT},
        {"id": "m2", "references": REFERENCE[:1], "predictions": OUTPUT[:1]},
    ]
    for own, expected in ((rows, 5 / 13), (rows[1:], 0)):
        manifest = write("all.jsonl", "\n".join(map(json.dumps, own)))
        assert score(manifest, "--lang=en").scores["cpwer"] == expected


def test_recordings_pair_by_id_and_a_missing_one_is_named(compare_texts):
    reference = lines(RTTM, REFERENCE) + lines(RTTM, REFERENCE[:1], "m2")
    output = lines(RTTM, OUTPUT[:1], "m2") + lines(RTTM, OUTPUT)
    names = ("hyp.rttm", "ref.rttm")
    assert compare_texts(output, reference, names=names).scores["der"] == pytest.approx(2.5 / 9.5)
    refused = compare_texts(output.replace("m2", "m3"), reference, names=names)
    assert refused.code == 2
    assert "m2: predictions has no entry in" in refused.err
    assert "m3: references has no entry in" in refused.err
    one_each = compare_texts(lines(RTTM, OUTPUT, "x"), lines(RTTM, REFERENCE), names=names)
    assert "No id is in both" in one_each.err


def test_a_folder_has_a_file_for_each_recording(score, write):
    reference = write("ref.stm", lines(STM, REFERENCE) + lines(STM, REFERENCE[:1], "m2.b"))
    write("out/m1.json", whisperx(OUTPUT))
    write("out/m1.txt", "WhisperX writes this too")
    folder = write("out/m2.b.wav.json", whisperx(OUTPUT[:1])).parent
    assert score("--references", reference, "--predictions", folder).scores["cpwer"] == 5 / 13
    (folder / "m1.json").unlink()
    assert "m1: predictions has no" in score("--references", reference, "--predictions", folder).err


def test_an_empty_file_in_a_folder_is_a_recording_in_which_no_speech_was_found(score, write):
    reference = write("ref.rttm", lines(RTTM, REFERENCE) + lines(RTTM, REFERENCE, "m2"))
    write("out/m1.rttm", lines(RTTM, REFERENCE))
    found = score("--references", reference, "--predictions", write("out/m2.rttm").parent)
    assert found.scores["der_missed"] == 0.5 and "no turns for m2" in found.err


def test_a_name_is_the_same_however_it_was_typed(compare_texts):
    names = ("José Lee", "Jose\u0301\u00a0Lee ")
    output = seglst(turns((names[0], 0, 1, "good"), (names[1], 1, 2, "day")))
    reference = seglst(turns(("A", 0, 2, "good day")))
    assert compare_texts(output, reference, *BOTH, names=("a.json", "b.json")).scores["cpwer"] == 0


def test_a_segment_with_no_speaker_is_nobodys(compare_texts):
    output = [*OUTPUT[:2], {**OUTPUT[2], "speaker": None}]
    texts = {
        "a.json": whisperx(output),
        "a.srt": TIMED["whisperx.srt"].replace("[SPEAKER_01]: r", "r"),
    }
    for name, text in texts.items():
        found = compare_texts(text, seglst(REFERENCE), names=(name, "ref.json"))
        assert found.scores["speakers_extra"] == 1
        assert "names no speaker in 1 of its 3" in found.err


def test_two_speakers_in_one_cue(compare_texts):
    cue = "WEBVTT\n\n00:00.000 --> 00:04.000\n<v A>good day</v>\n<v B>hi there</v>\n"
    reference = seglst(turns(("x", 0, 2, "good day"), ("y", 2, 4, "hi there")))
    found = compare_texts(cue, reference, *BOTH, names=("a.vtt", "ref.json")).scores
    assert (found["cpwer"], found["der"]) == (0, 0)


def test_subtitles_on_both_sides_stay_texts_unless_a_metric_is_named(compare_texts):
    both, names = [TIMED["whisperx.srt"]] * 2, ("a.srt", "b.srt")
    plain = compare_texts(*both, "--lang=en", names=names)
    assert plain.scores["wer"] == 0 and "use speaker_error_rate" in plain.err
    assert compare_texts(*both, *BOTH, names=names).scores["cpwer"] == 0


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rttm", "SPEAKER m1 1 0 1 <NA> <NA> A\nSPEAKER m1 1 0", "line 2: an RTTM line is"),
        ("a.rttm", "SPEAKER m1 1 0,5 1 <NA> <NA> A <NA> <NA>", "'0,5' is not a time"),
        ("a.rttm", "SPEAKER m1 1 nan 1 <NA> <NA> A <NA> <NA>", "'nan' is not a time"),
        ("a.rttm", "SPEAKER m1 1 2 -1 <NA> <NA> A <NA> <NA>", "'-1' is not a time"),
        ("a.rttm", "SPEAKER m1 1 0 1 <NA> <NA> Ann Lee <NA>", "cannot hold a space"),
        ("a.rttm", "SPEAKER m1 1 0 1 <NA> <NA> Speaker 1 <NA> <NA>", "line 1: an RTTM line is"),
        ("a.rttm", lines(RTTM, OUTPUT), "m1: predictions has no words in 3 turns"),
        ("a.stm", "m1 1 A 2 1 hello", "line 1: the segment ends at 1"),
        ("a.stm", "m1 1 A 0 1 { a / b }", "alternatives"),
        ("a.stm", "m1 1 A 0 1 IGNORE_TIME_SEGMENT_IN_SCORING", "ignored stretches"),
        (
            "a.json",
            '[{"session_id": "m1", "speaker": 1}, {"speaker": 1}]',
            "entry 2 has no session",
        ),
        ("a.json", '{"segments": [{"start": 0, "end": 1, "text": "hi"}]}', "--diarize"),
        ("a.srt", lines("{n}\n{cue}\n{text}\n", OUTPUT), "names no speakers"),
        ("a.txt", "shall we begin", "no speaker tag"),
        ("a.stm", "\n", "a.stm is empty"),
        ("a.txt", "", "a.txt has 0"),
    ],
)
def test_a_bad_file_names_the_cause(compare_texts, name, text, cause):
    refused = compare_texts(text, seglst(REFERENCE), *BOTH, names=(name, "ref.json"))
    assert refused.code == 2 and cause in refused.err


def test_two_systems_compare_whatever_the_references_format(compare_texts, command, tmp_path):
    references = {"ref.json": seglst(REFERENCE), "ref.stm": lines(STM, REFERENCE[::-1])}
    for name, text in references.items():
        more = ("--output", tmp_path / f"run_{name}", "--lang=en")
        assert compare_texts(seglst(OUTPUT), text, *more, names=("a.json", name)).code == 0
    table = command("table", *(tmp_path / f"run_{name}" for name in references))
    assert all(title in table.out for title in ("cpWER", "tcpWER", "DER")), table.err
