"""Ways in which a stored run or a comparison could give a plausible wrong number."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import speechgauge
from speechgauge.core import signature
from speechgauge.core.errors import ModelError
from speechgauge.engine import chunks
from speechgauge.metrics.recognition.error_rate import ErrorRate
from speechgauge.metrics.translation.overlap import Bleu
from support.samples import AUDIO, PROMPTS
from support.textgrids import textgrid


def differences(finished):
    assert finished.code == 0, finished.err
    return {found["key"]: found["difference"] for found in json.loads(finished.out)["comparisons"]}


def test_runs_of_different_releases_compare_and_resume(command, score, store, corpus, monkeypatch):
    store("old", corpus())
    monkeypatch.setattr(signature, "__version__", "99.0")
    store("new", corpus())
    assert set(differences(command("compare", "old", "new", "--json")).values()) == {0}
    assert "already holds 48 of 48" in score(corpus(), "--output", "old").err


def test_a_later_method_is_refused_and_the_old_run_is_named(command, store, corpus, monkeypatch):
    store("old", corpus())
    monkeypatch.setattr(Bleu, "method", 2)
    store("new", corpus())
    for runs in (("old", "new"), ("new", "old")):
        refused = command("compare", *runs)
        assert refused.code == 2 and "method:2" in refused.err
        assert "Score old again with this release." in " ".join(refused.err.split())


def test_other_options_are_named_too(command, store, corpus):
    store("a", corpus())
    store("b", corpus(), "--set", "tokenize=char")
    assert "Score b again with tokenize" in " ".join(command("compare", "a", "b").err.split())


def while_measuring(monkeypatch, action):
    measure, done = ErrorRate.measure, []

    def interrupted(self, items):
        if not done:
            done.append(None)
            done[0] = action()
        return measure(self, items)

    monkeypatch.setattr(ErrorRate, "measure", interrupted)
    return done


def test_a_second_command_cannot_enter_a_live_folder(score, corpus, monkeypatch):
    Path("b.jsonl").write_text("".join(json.dumps(row) + "\n" for row in corpus(seed=1)))
    words = [sys.executable, "-m", "speechgauge", "score", "b.jsonl", "--output=run", "--overwrite"]
    rival = while_measuring(
        monkeypatch, lambda: subprocess.run(words, capture_output=True, text=True)
    )
    first = score(corpus(), "--output", "run")
    assert rival[0].returncode == 2 and "Another command is writing run" in rival[0].stderr
    assert speechgauge.open_run("run").scores == first.scores


def test_a_folder_replaced_behind_the_lock_is_left_alone(score, store, corpus, files, monkeypatch):
    store("rival", corpus(seed=1))
    while_measuring(monkeypatch, lambda: (shutil.rmtree("run"), shutil.copytree("rival", "run")))
    overtaken = score(corpus(), "--output", "run")
    assert overtaken.code and "was replaced or removed" in overtaken.err
    assert files("run") == files("rival")


def test_the_files_that_an_option_names_are_part_of_the_run(command):
    trace = {"delays": [1000], "durations": [2000], "source_length": 3000, "prediction": "0.wav"}
    Path("log.jsonl").write_text(json.dumps(trace))
    soundfile.write("0.wav", np.zeros(16000), 8000)

    def scored(folder, end, *flags):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "0.TextGrid").write_text(textgrid([("word", 0, end)], 2))
        settings = ("--set", f"word_times={folder}", "--output", "run", "--json")
        return command("score", "--traces", "log.jsonl", *settings, *flags)

    assert scored("a", 0.5).scores["start_offset_aligned"] == 1500
    assert "already holds" in scored("copy", 0.5).err
    for folder in ("b", "a"):
        assert "the content of word_times differs" in scored(folder, 1).err
    assert scored("b", 1, "--overwrite").scores["start_offset_aligned"] == 2000


def speech_run(folder, order, names=None):
    rows = [{"audio": (names or AUDIO)[at], "reference_audio": PROMPTS[at]} for at in order]
    return speechgauge.score(rows, "duration_ratio", output=folder)


def test_clips_without_ids_are_paired_by_name(command):
    (
        speech_run("all", [0, 1, 2, 3]),
        speech_run("sorted", [2, 0, 3, 1]),
        speech_run("fewer", [3, 0, 2]),
    )
    [found] = speechgauge.compare(["all", "sorted"], keys="duration_ratio").records()[:1]
    assert found["p"] == 1 and found["difference"] == pytest.approx(0)
    refused = command("compare", "all", "fewer")
    assert refused.code == 2 and "only all has row 2 (train.flac)" in " ".join(refused.err.split())
    common = differences(command("compare", "all", "fewer", "--common-items", "--json"))
    assert common["duration_ratio"] == pytest.approx(0)


def test_clips_with_nothing_to_pair_them_by_are_refused():
    copies = [shutil.copy(path, f"{at}.flac") for at, path in enumerate(AUDIO)]
    runs = [
        speechgauge.score({"audio": paths}, lambda audio: audio.duration)
        for paths in (AUDIO, copies[::-1])
    ]
    with pytest.raises(speechgauge.InputError, match="cannot be paired"):
        speechgauge.compare(runs)


def test_people_are_shown_lines_and_file_names(command, score):
    missing = score(
        [{"audio": a, "reference_audio": a} for a in (AUDIO[0], "gone.wav")],
        "--metrics",
        "duration_ratio",
    )
    assert "row 2 (gone.wav):" in missing.err
    assert (
        "row 1:"
        in score(
            [{"predictions": None, "references": "a"}, {"predictions": "a", "references": "a"}]
        ).err
    )


@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
@pytest.mark.parametrize("suffix", ["rows", "items"])
def test_a_truncated_part_is_scored_again(score, store, corpus, files, monkeypatch, suffix, flags):
    monkeypatch.setattr(chunks, "_TEXT_CHUNK", 5)
    measure = ErrorRate.measure

    def fails_midway(self, items):
        if items[0]["id"] == "u15":
            raise ModelError("The model broke.")
        return measure(self, items)

    with monkeypatch.context() as patch:
        patch.setattr(ErrorRate, "measure", fails_midway)
        assert score(corpus(), "--output", "run").code
    part = sorted(Path("run/parts").rglob(f"*.{suffix}"))[1]
    part.write_bytes(part.read_bytes()[:-20])
    mended = score(corpus(), "--output", "run", *flags)
    assert mended.code == 0 and "scored again" in " ".join(mended.err.split())
    assert files("run") == files(store("whole", corpus()))


def test_a_score_says_how_many_items_it_rests_on(command):
    # YAAL leaves out a trace that writes nothing before its source ends.
    traces = [
        {"prediction": "a b", "reference": "a b", "delays": delays, "source_length": 1000}
        for delays in ([400, 1000], [1000, 1000], [1000, 1000])
    ]
    Path("log.jsonl").write_text("".join(json.dumps(trace) + "\n" for trace in traces))
    result = json.loads(command("score", "--traces", "log.jsonl", "--json", "--output", "run").out)
    assert result["rests_on"]["yaal"] == 1 and "laal" not in result["rests_on"]
    assert (result["scores"]["yaal"], result["scores"]["yaal_low"]) == (400, None)
    assert "defined for only 1 of 3 items" in " ".join(result["notes"])
    [tested] = json.loads(command("compare", "run", "run", "--keys", "yaal", "--json").out)[
        "comparisons"
    ]
    assert (tested["items"], tested["verdict"]) == (1, "not tested")


def rated(order, texts=None, **more):
    """A run in which no metric listens. Each clip's score is the number of its text."""
    rows = {"audio": [f"{at}.wav" for at in order], "mos": texts or order, **more}
    if texts:
        rows["text"] = [f"text {at}" for at in texts]
    return speechgauge.score(rows, "column:mos")


def differ_alike(*runs):
    """Only then is p the sign test's."""
    [found] = speechgauge.compare(runs).records()
    # With the partners mixed up, t would put the ends over 2 from the difference.
    return (
        found["p"] == (1 / 8 if found["difference"] else 1)
        and found["high"] - found["difference"] < 1
    )


def test_clips_that_no_metric_heard_are_paired_by_name():
    assert differ_alike(rated([1, 2, 3, 4]), rated([3, 1, 4, 2]))


def test_the_same_names_with_shuffled_texts_pair_by_text_or_not_at_all():
    names = [1, 2, 3, 4]
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="paired by text"):
        assert differ_alike(rated(names, names), rated(names, [3, 1, 4, 2]))
    for more, texts in (({"id": names}, names), ({"labels": list("abab")}, [1, 1, 1, 2])):
        with pytest.raises(speechgauge.InputError, match="cannot be paired"):
            differ_alike(rated(names, texts, **more), rated(names, texts[::-1], **more))
    # Each system may speak its own translation.
    assert differ_alike(rated(names, names), rated(names, [11, 12, 13, 14]))


def test_the_command_adds_a_metric_to_a_run(command, score, store, corpus):
    store("a", corpus(), "--metrics", "error_rate")
    both = score(corpus(), "--metrics", "error_rate,cjk_chrf").scores
    words = ("score", "a", "--metrics", "cjk_chrf", "--json")
    assert command(*words, "--output", "b").scores == both == speechgauge.open_run("b").scores
    assert command(*words, "--resegment").code == 2
    assert command(*words, "--output", "a").code == 0
    assert speechgauge.open_run("a").scores == both


def test_the_advice_names_the_other_runs_own_normaliser():
    data = {"predictions": ["a b", "c"], "references": ["a c", "c"]}
    runs = [speechgauge.score(data, "error_rate", lang="en", normalize=n) for n in ("basic", None)]
    with pytest.raises(speechgauge.InputError, match=r"again with normalize=basic\."):
        speechgauge.compare(runs)


def test_a_run_that_scored_nothing_does_not_block_the_mended_command(tmp_path):
    data = {"audio": AUDIO[:1], "text": ["The garden was full of yellow flowers."]}
    how = {"lang": "en", "asr_model": "tiny", "device": "cpu", "output": tmp_path / "run"}
    with pytest.raises(speechgauge.OptionError, match="float16 needs a GPU"):
        speechgauge.score(data, "cer_consistency", precision="float16", **how)
    assert speechgauge.score(data, "cer_consistency", **how).scores["wer_consistency"] == 0
