"""The lists of speech toolkits and test sets, and stretches of a recording."""

import gzip
import json
import shutil

import numpy as np
import pytest
import soundfile

import speechgauge
from speechgauge.audio import recordings
from speechgauge.audio.cells import read_clip
from speechgauge.inputs.columns.column_files import read_column_file

pytestmark = pytest.mark.filterwarnings("default::speechgauge.SpeechgaugeWarning")

RATE = 8000
# Each sample says where it is.
RAMP = np.arange(4 * RATE, dtype=np.int16)
TIMES = [(0.0, 1.5), (2.25, 4.0)]


def first_second(audio):
    return float(audio["array"][0]) * 2**15 / RATE


def heard(data=None, **flags):
    """The start and the end of what a metric hears, for each item."""

    def ends(audio):
        start = first_second(audio)
        return {"first": start, "last": start + len(audio["array"]) / audio["sampling_rate"]}

    table = speechgauge.score(data, [ends], **flags).to_pandas()
    return list(zip(table["first"], table["last"], strict=True))


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def talk(tmp_path):
    soundfile.write(tmp_path / "talk.flac", RAMP, RATE)
    return tmp_path / "talk.flac"


RECORDING = {
    "id": "talk",
    "sources": [{"type": "file", "channels": [0], "source": "talk.flac"}],
    "sampling_rate": RATE,
    "num_samples": len(RAMP),
    "duration": 4.0,
}
SUPERVISIONS = [
    {
        "id": f"s{at}",
        "recording_id": "talk",
        "start": a,
        "duration": b - a,
        "channel": 0,
        "text": "x",
    }
    for at, (a, b) in enumerate(TIMES)
]
CUTS = [
    {**s, "type": "MonoCut", "recording": RECORDING, "supervisions": [{**s, "start": 0}]}
    for s in SUPERVISIONS
]
ONE_CUT = {**CUTS[0], "duration": 4.0, "supervisions": SUPERVISIONS}
NEMO = [
    {"audio_filepath": "talk.flac", "offset": a, "duration": b - a, "text": "x"} for a, b in TIMES
]
SRT = "1\n00:00:00,000 --> 00:00:01,500\nx\n\n2\n00:00:02,250 --> 00:00:04,000\ny\n"
FORMS = {
    "a.csv": "audio,start,end\ntalk.flac,0,1.5\ntalk.flac,0:02.25,\n",
    "nemo.json": jsonl(NEMO),
    "cuts.jsonl.gz": gzip.compress(jsonl(CUTS).encode()),
    "cut.jsonl": jsonl([ONE_CUT]),
    "supervisions_dev.jsonl": jsonl(SUPERVISIONS),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_its_stretches(write, talk, name):
    write("recordings_dev.jsonl", jsonl([RECORDING]))
    assert heard(write(name, FORMS[name])) == TIMES
    assert heard(audio=write(name, FORMS[name])) == TIMES


@pytest.mark.parametrize("name", ["start", "duration"])
@pytest.mark.parametrize("time", [float("nan"), float("inf")])
def test_a_supervision_with_no_real_time_is_not_the_whole_file(write, talk, name, time):
    cut = {**CUTS[0], "id": "odd", "supervisions": [{**SUPERVISIONS[0], name: time}]}
    with pytest.raises(speechgauge.InputError, match="odd has a start or duration"):
        heard(write("cuts.jsonl", jsonl([cut])))


def test_a_bad_first_row_does_not_hide_times_that_are_left_unused(write, talk):
    table = write("t.csv", "id,audio,start_time,end_time\na,,0,1\nb,talk.flac,0.5,1.5\n")
    with pytest.raises(speechgauge.InputError, match="would be read whole"):
        speechgauge.score(table, "audio_faults", on_error="skip")


def test_stretches_of_one_file_are_paired_by_their_starts(score, write, talk):
    gold = [{**row, "text": text} for row, text in zip(NEMO, ("a b", "c d"), strict=True)]
    truth, heard_texts = write("gold.json", jsonl(gold)), write("out.json", jsonl(gold[::-1]))
    for words in ((truth, "--references"), ("--references",)):
        done = score(*words, truth, "--predictions", heard_texts, "--metrics", "error_rate")
        assert done.scores["wer"] == 0 and "not line by line" in done.err


def test_kaldi_segments(write, talk):
    write("data/wav.scp", f"talk {talk}\n")
    write("data/text", "b y\na x\n")
    folder = write("data/segments", "a talk 0 1.5\nb talk 2.25 -1\n").parent
    assert heard(folder) == heard(audio=folder) == TIMES


def test_a_kaldi_folder_as_the_references(write):
    write("data/wav.scp", "a a.wav\nb b.wav\n")
    folder, outputs = write("data/text", "a x y\nb z\n").parent, write("out/text", "b z\na x\n")
    arguments = {"predictions": outputs, "column": {"references": "text"}}
    assert speechgauge.score(folder, "error_rate", **arguments).scores["wer"] == 1 / 3


def test_a_kaldi_folder_under_a_flag_may_be_its_texts_or_its_speech(write, talk):
    write("data/wav.scp", f"a {talk}\n")
    folder = write("data/text", "a x y\n").parent
    with pytest.raises(speechgauge.InputError, match="--column references=audio"):
        read_column_file(folder, "references")
    assert read_column_file(folder, "references", {"references": "audio"}).cells == [str(talk)]


def test_recordings_that_are_given_apart(write, talk):
    assert heard(write("s.jsonl", jsonl(SUPERVISIONS)), audio=talk.parent) == TIMES
    assert heard(write("talk.srt", SRT), audio=talk) == TIMES


def test_recordings_of_one_name_in_two_folders(write, tmp_path):
    soundfile.write(write("days/1/talk.wav"), RAMP, RATE)
    soundfile.write(write("days/2/talk.wav"), RAMP[RATE:], RATE)
    rows = {"id": ["a", "b"], "start": [0, 0], "end": [1, 1]}
    named = {**rows, "recording_id": ["1/talk", "2/talk"]}
    assert heard(named, audio=tmp_path / "days") == [(0, 1), (1, 2)]
    with pytest.raises(speechgauge.InputError, match="has several of talk"):
        heard({**rows, "recording_id": ["talk"] * 2}, audio=tmp_path / "days")


def test_times_cut_the_audio_that_they_are_of(write, talk):
    rows = "id,{},start,end\na,talk.flac,0,1.5\nb,talk.flac,2.25,4\n"
    assert heard(write("a.csv", rows.format("predictions"))) == TIMES
    assert heard(write("a.csv", rows.format("true_audio")), ground_truth=True) == TIMES
    for name, (start, end) in zip("ab", TIMES, strict=True):
        soundfile.write(write(f"out/{name}.wav"), RAMP[: int((end - start) * RATE)], RATE)
    dubbed = write("a.csv", rows.format("source_audio"))
    run = speechgauge.score(dubbed, "duration_ratio", audio=talk.parent / "out")
    assert run.scores["duration_ratio"] == 1


@pytest.mark.parametrize(
    ("first", "last", "cells"),
    [
        ("start_time", "end_time", "2,4"),
        ("Begin Time", "End Time", "2,4"),
        ("onset", "dur", "2,2"),
        ("start_ms", "end_ms", "2000,4000"),
        ("start", "stop", "2,4"),
    ],
)
def test_times_under_other_names_are_never_left_unused(write, talk, first, last, cells):
    rows = write("a.csv", f"audio,{first},{last}\ntalk.flac,{cells}\n")
    for inputs in ({"data": rows}, {"audio": rows}):
        with pytest.raises(speechgauge.InputError, match="--column start="):
            speechgauge.score(metrics="audio_faults", **inputs)
    assert heard(rows, column={"start": "none"}) == [(0, 4)]


def test_unused_times_matter_only_once_the_audio_is_heard(write, talk):
    run = speechgauge.score(
        write("a.csv", "audio,begin,stop,hyp,ref\ntalk.flac,2,4,a,a\n"), "cjk_chrf"
    )
    with pytest.raises(speechgauge.InputError, match="--column start=begin"):
        speechgauge.score(run, "audio_faults")


def test_times_under_other_names_cut_when_they_are_named(write, talk):
    rows = write("a.csv", "audio,begin,stop\ntalk.flac,0,1.5\ntalk.flac,2.25,4\n")
    assert heard(rows, column={"start": "begin", "end": "stop"}) == TIMES


@pytest.mark.parametrize("times", ["0,4", "120.5,124.5"])
def test_times_that_only_describe_a_clip_raise_no_doubt(write, talk, times):
    assert heard(write("a.csv", f"audio,begin_time,end_time\ntalk.flac,{times}\n")) == [(0, 4)]


def test_a_parallel_recording_is_not_taken_for_a_prompt(write, talk):
    rows = write("a.csv", "audio,reference_audio,start,end\ntalk.flac,talk.flac,0,1\n")
    with pytest.raises(speechgauge.InputError, match="reference_audio is as long"):
        speechgauge.score(rows, "duration_ratio")
    run = speechgauge.score(rows, "duration_ratio", reference_audio=talk)
    assert run.scores["duration_ratio"] == 0.25


def test_stretches_in_memory_and_whole_files_on_request(talk):
    times = {"start": [0, 2.25], "end": [1.5, 4.2]}
    assert heard({"audio": [(RATE, RAMP)] * 2, **times}) == TIMES
    assert heard({"audio": [talk] * 2, **times}, column={"start": "none"}) == [(0, 4)] * 2
    assert heard({"audio": [talk], "duration": [1]}) == [(0, 4)]
    with pytest.raises(speechgauge.InputError, match="--column end="):
        heard({"audio": [talk], "start": [1]})


@pytest.mark.parametrize(
    ("start", "end"), [(1, 5), (4, 4.2), (2, 1), (-1, 1), ("soon", 2), (None, 2)]
)
def test_times_outside_the_recording_are_refused(talk, start, end):
    with pytest.raises(speechgauge.InputError, match=r"no stretch|no time|no start"):
        heard({"audio": [talk], "start": [start], "end": [end]})


def test_lhotse_hears_a_supervisions_own_channel(write, tmp_path):
    soundfile.write(tmp_path / "talk.flac", np.stack([0 * RAMP, RAMP], axis=1), RATE)
    source = {**RECORDING["sources"][0], "channels": [0, 1]}
    write("recordings.jsonl", jsonl([{**RECORDING, "sources": [source]}]))
    assert (
        heard(write("supervisions.jsonl", jsonl({**s, "channel": 1} for s in SUPERVISIONS)))
        == TIMES
    )
    apart = write("s.jsonl", jsonl({**s, "channel": 1} for s in SUPERVISIONS))
    assert heard(apart, audio=tmp_path) == TIMES
    faster = {**RECORDING, "transforms": [{"name": "Speed"}]}
    with pytest.raises(speechgauge.InputError, match="not one file"):
        heard(write("cuts.jsonl", jsonl([{**CUTS[0], "recording": faster}])))


@pytest.mark.parametrize("suffix", ["flac", "wav", "mp3", "ogg"])
def test_many_stretches_decode_no_more_than_the_file(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"talk.{suffix}"
    soundfile.write(path, RAMP, RATE)
    whole, decoded = read_clip(path, {}).samples(), []

    def counting(decode):
        def blocks(*arguments):
            for block in decode(*arguments):
                decoded.append(len(block[0]))
                yield block

        return blocks

    for name in ("_sndfile_blocks", "_av_blocks"):
        monkeypatch.setattr(recordings, name, counting(getattr(recordings, name)))
    cells = [{"path": path, "start": at / 10, "end": (at + 1) / 10} for at in range(40)]
    parts = [read_clip(cell, {}).samples() for cell in cells]
    assert np.array_equal(np.concatenate(parts), whole[: len(RAMP)])
    assert sum(decoded) <= len(whole)


def test_a_stored_run_keeps_its_stretches(write, talk, tmp_path):
    soundfile.write(tmp_path / "prompt.flac", RAMP[: 2 * RATE], RATE)
    rows = [{**row, "reference_audio": "prompt.flac", "pred_text": "x"} for row in NEMO]
    manifest = write("nemo.json", jsonl(rows))
    assert speechgauge.score(manifest, output=tmp_path / "text").scores["wer"] == 0
    assert heard(tmp_path / "text") == TIMES
    run = speechgauge.score(manifest, "duration_ratio", output=tmp_path / "run", devices="cpu,cpu")
    assert run.scores["duration_ratio"] == (1.5 + 1.75) / 4
    assert heard(tmp_path / "run") == TIMES
    assert len(speechgauge.compare([run, tmp_path / "run"], names="a,b").to_pandas())
    page = speechgauge.write_report(run, tmp_path / "page.html", audio_mb=0).read_text("utf-8")
    assert "talk.flac#t=2.25,4.0" in page


@pytest.fixture
def test_set(write, tmp_path):
    """Prompts of 1 s, outputs of 2 s and true recordings of 3 s."""
    clips = {"set/data/p.wav": 1, "out/1-2-4.wav": 2, "set/wavs/1-2-4.wav": 3}
    for name, seconds in clips.items():
        soundfile.write(write(name), RAMP[: seconds * RATE], RATE)
    shutil.copy(tmp_path / "set/data/p.wav", write("set/libri/1/2/1-2-3.wav"))
    shutil.copy(tmp_path / "set/wavs/1-2-4.wav", write("set/libri/1/2/1-2-4.wav"))
    write("set/meta.lst", "1-2-4|Hi.|data/p.wav|Go on.\n")
    write("set/five.lst", "1-2-4|Hi.|data/p.wav|Go on.|libri/1/2/1-2-4.wav\n")
    write("set/f5.lst", "1-2-3\t1.0\tHi.\t1-2-4\t3.0\tGo on.\n")
    write("set/zip.tsv", "1-2-4\tHi.\tdata/p.wav\tGo on.\n")
    write("set/data/en/text", "1-2-4 Go on.\n")
    write("set/data/en/prompt_wav.scp", "1-2-4 data//p.wav\n")
    write("set/data/en/gt_wav.scp", f"1-2-4 {tmp_path}/set/wavs/1-2-4.wav\n")
    row = {"id": "1-2-4", "text": "Go on.", "ref_audio": "data/p.wav", "ref_text": "Hi."}
    write("set/k2.jsonl", jsonl([{**row, "language_id": "en"}]))
    return tmp_path / "set"


@pytest.mark.parametrize(
    "name", ["meta.lst", "five.lst", "f5.lst", "data/en", "k2.jsonl", "zip.tsv"]
)
def test_the_lists_of_tts_test_sets(score, test_set, name):
    prompts = {"reference_audio": test_set / "libri"} if name == "f5.lst" else {}
    run = speechgauge.score(
        test_set / name, "duration_ratio", audio=test_set.parent / "out", **prompts
    )
    [row] = run.to_pandas().to_dict("records")
    assert (row["id"], row["text"], row["duration_ratio"]) == ("1-2-4", "Go on.", 2)
    words = [f"--reference-audio={folder}" for folder in prompts.values()]
    floor = score(test_set / name, "--ground-truth", "--metrics", "duration_ratio", *words)
    assert "<id>.wav with --audio" in score(test_set / name, *words).err
    if name in ("k2.jsonl", "zip.tsv"):
        assert "names no true recordings" in floor.err
        assert name == "zip.tsv" or row["lang"] == "en"
    else:
        assert floor.scores["duration_ratio"] == 3


def test_the_true_recordings_in_shards(test_set):
    run = speechgauge.score(
        test_set / "meta.lst", "duration_ratio", ground_truth=True, devices="cpu"
    )
    assert run.scores["duration_ratio"] == 3


def test_the_public_stretches(data):
    whole = read_clip(data / "faults/talk.flac", {}).samples()

    def length(audio):
        assert np.array_equal(audio["array"], whole[:37840]) or np.array_equal(
            audio["array"], whole[37840:107920]
        )
        return len(audio["array"])

    for name in ("nemo.json", "kaldi"):
        table = speechgauge.score(data / "faults" / name, [length]).to_pandas()
        assert list(table["length"]) == [37840, 70080]
