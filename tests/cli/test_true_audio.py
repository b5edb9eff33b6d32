"""--true-audio and the column true_audio: how they are read, and which metrics follow."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from speechgauge.audio.cells import with_files_found
from speechgauge.demo.damage import hissing, write
from speechgauge.engine.default_metrics import default_scorers
from speechgauge.inputs.assembling import read_files
from speechgauge.inputs.sources import Sources
from support.pairs import GARDEN, TRAIN, delayed

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

IN_STEP = {"stoi", "signal_distance"}


@pytest.fixture(autouse=True)
def _folders(scratch_folder):
    for name, speech, other in (("a", GARDEN, TRAIN), ("b", TRAIN, GARDEN)):
        write(Path(f"true/{name}.flac"), speech)
        write(Path(f"codec/{name}.wav"), delayed(hissing(speech, 30), 160))
        write(Path(f"reading/{name}.wav"), soxr.resample(speech, 16_000, 19_000))
        write(Path(f"prompt/{name}.wav"), other)
    Path("text.txt").write_text("a.wav one sentence\nb.wav another sentence\n")


def picked(**given):
    """As for a table with these columns."""
    corpus, said = read_files(Sources(given=[*given.items()]), {})[""].corpus, []
    scorers = default_scorers(with_files_found(corpus), (), {}, said.append)
    return {scorer.name for scorer in scorers}, "\n".join(said)


def test_a_codec_gets_pesq_mcd_and_all_the_rest():
    expected = {*IN_STEP, "pesq", "mcd", "aesthetics", "audio_faults"}
    assert picked(audio="codec", true_audio="true")[0] == expected
    assert picked(audio="codec", true_audio="true", text="text.txt")[0] > expected


def test_other_readings_get_mcd_and_nothing_that_needs_their_timing():
    assert picked(audio="reading", true_audio="true")[0] == {"mcd", "aesthetics", "audio_faults"}


@pytest.mark.parametrize("outputs", ["reading", "true"])
def test_a_synthesisers_list_gets_what_it_gets_without_true_recordings(outputs):
    names, said = picked(audio=outputs, text="text.txt", true_audio="true")
    assert names == picked(audio=outputs, text="text.txt")[0]
    assert re.search("could also name: .*mcd", said)


def test_the_flag_puts_true_recordings_to_use_beside_a_text(command):
    flags = ("--text", "text.txt", "--lang", "en", "--set", "asr_model=openai/whisper-tiny")
    finished = command("score", "--audio", "reading", "--true-audio", "prompt", *flags)
    assert (finished.code, "does not seem to say the same" in finished.err) == (2, True)


def test_what_an_extra_would_add_is_named(monkeypatch):
    for package in ("pesq", "pyworld"):
        monkeypatch.setitem(sys.modules, package, None)
    names, said = picked(audio="codec", true_audio="true")
    assert names == {*IN_STEP, "aesthetics", "audio_faults"}
    assert "Extras would add pesq, mcd. In a clone: pip install '.[pesq,mcd]'" in said


def test_prompts_as_true_recordings_stop_the_run_and_are_named(command):
    finished = command("score", "--audio", "codec", "--true-audio", "prompt")
    assert (finished.code, finished.out) == (2, "")
    assert re.search(
        r"item a: audio .*a.wav does not seem to say the same as .*prompt/a.wav", finished.err
    )


@pytest.mark.parametrize("header", ["true_audio", "True Audio", "gt_wav"])
def test_a_manifest_names_them_from_its_own_folder_or_the_working_one(command, header):
    flags = ("--metrics", "stoi", "--json")
    expected = command("score", "--audio", "codec", "--true-audio", "true", *flags).scores
    for start in ("../", ""):
        rows = [f"{name}.wav,{start}true/{name}.flac" for name in "ab"]
        Path("codec/list.csv").write_text("\n".join([f"audio,{header}", *rows]))
        assert command("score", "codec/list.csv", *flags).scores == expected


@pytest.mark.parametrize(
    ("columns", "cells", "flags"),
    [
        ("audio,true_audio", "out/talk.wav,whole/talk.wav", []),
        ("recording_id", "talk", ["--audio", "out", "--true-audio", "whole"]),
    ],
)
def test_a_rows_times_cut_both_clips(command, columns, cells, flags):
    talk = np.concatenate([GARDEN, TRAIN])
    write(Path("whole/talk.wav"), talk)
    write(Path("out/talk.wav"), talk)
    Path("rows.csv").write_text(f"id,start,end,{columns}\nx,0,2,{cells}\ny,2.4,4.4,{cells}\n")
    how = ("--metrics", "signal_distance", "--set", "align=false", "--json")
    assert command("score", "rows.csv", *flags, *how).scores["si_sdr"] == 100


def _write_timed_rows(header, row):
    """For two sentences, which are in one file and in a file each."""
    write(Path("talk.wav"), np.concatenate([GARDEN[:32_000], TRAIN[:32_000]]))
    write(Path("cut/x.wav"), GARDEN[:32_000])
    write(Path("cut/y.wav"), TRAIN[:32_000])
    Path("rows.csv").write_text(f"{header}\nx,0,2,{row.format('x')}\ny,2,4,{row.format('y')}\n")


_UNALIGNED = ("--metrics", "signal_distance", "--set", "align=false", "--json")


@pytest.mark.parametrize(
    ("columns", "row", "flags"),
    [
        ("audio,true_audio", "talk.wav,cut/{}.wav", []),
        ("audio", "talk.wav", ["--true-audio", "cut"]),
        ("true_audio", "talk.wav", ["--audio", "cut"]),
        ("true_audio", "talk.wav", ["--ground-truth"]),
        ("true_audio", "cut/{}.wav", ["--ground-truth"]),
    ],
)
def test_either_clip_may_be_cut_already(command, columns, row, flags):
    _write_timed_rows(f"id,start,end,{columns}", row)
    assert command("score", "rows.csv", *flags, *_UNALIGNED).scores["si_sdr"] == 100


@pytest.mark.parametrize("times", ["0.2,2.1", "0.01,2.2", "0.2,2.21", "0,2"])
@pytest.mark.parametrize("true", ["whole.wav", "cut.wav"])
def test_times_that_only_trim_a_clip_trim_its_true_recording_once(command, times, true):
    start, end = (round(float(time) * 16_000) for time in times.split(","))
    write(Path("whole.wav"), GARDEN[:35_200])
    write(Path("cut.wav"), GARDEN[:35_200][start:end])
    Path("rows.csv").write_text(f"id,start,end,audio,true_audio\nx,{times},whole.wav,{true}\n")
    assert command("score", "rows.csv", *_UNALIGNED).scores["si_sdr"] == 100


def test_one_whole_recording_among_cut_ones_is_not_read_whole(command):
    _write_timed_rows("id,start,end,audio,true_audio", "")
    trues = ["cut/y.wav", "talk.wav", *["cut/y.wav"] * 10]
    rows = "".join(f"{at},2,4,talk.wav,{true}\n" for at, true in enumerate(trues))
    Path("rows.csv").write_text(f"id,start,end,audio,true_audio\n{rows}")
    finished = command("score", "rows.csv", *_UNALIGNED)
    assert (finished.code, finished.out, "y.wav" in finished.err) == (2, "", True)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,begin,stop,audio,true_audio", "cut/{}.wav,talk.wav"),
        ("id,start,end,predictions,references", "talk.wav,talk.wav"),
    ],
)
def test_a_true_recording_is_never_read_whole_beside_its_times(command, header, row):
    _write_timed_rows(header, row)
    finished = command("score", "rows.csv", *_UNALIGNED)
    assert (finished.code, "talk.wav would be read whole" in finished.err) == (2, True)


def test_runs_against_other_true_recordings_are_not_compared(command):
    for name, trues in (("one", "true"), ("two", "codec")):
        flags = ("--true-audio", trues, "--metrics", "stoi", "--output", name)
        assert command("score", "--audio", "codec", *flags).code == 0
    assert "different true_audio" in command("compare", "one", "two").err


def test_runs_at_two_rates_are_told_the_remedy_and_it_works(command):
    Path("narrow").mkdir()
    for name, speech in (("a", GARDEN), ("b", TRAIN)):
        soundfile.write(f"narrow/{name}.wav", soxr.resample(speech, 16_000, 8000), 8000)

    def compared(*flags):
        for name in ("codec", "narrow"):
            given = ("--audio", name, "--true-audio", "true", "--metrics", "signal_distance")
            assert command("score", *given, "--output", f"runs/{name}", *flags).code == 0
        return command("compare", "runs/codec", "runs/narrow")

    assert "with one distance_rate" in " ".join(compared().err.split())
    assert compared("--set", "distance_rate=8000", "--overwrite").code == 0


def test_the_report_plays_each_clip_beside_its_true_recording(command):
    flags = (
        "--true-audio",
        "true",
        "--reference-audio",
        "true",
        "--metrics",
        "stoi,duration_ratio",
    )
    assert command("score", "--audio", "codec", *flags, "--output", "run").code == 0
    assert command("report", "run").code == 0
    players = re.findall(r'"audio": ?(\[\[.*?\]\])', Path("report.html").read_text("utf-8"))
    roles = [[(role, name) for role, _, name in json.loads(own)] for own in players]
    assert roles == [[("output", f"{n}.wav"), ("true", f"{n}.flac")] for n in "ab"]
