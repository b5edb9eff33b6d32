import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import speechgauge
from speechgauge import BadItemsError
from speechgauge.models.outputs import forget_outputs
from support import dialogues
from support.samples import AUDIO, CLIPS, PROMPTS, TEXTS, TINY, read_tsv
from support.scoring import noise, notes, read, scores

OPTIONS = {"lang": "en", "asr_model": TINY, "speaker_model": "resemblyzer"}
SETTINGS = [f"--set={name}={value}" for name, value in OPTIONS.items()]
GARDEN, TRAIN, LETTER = map(read, AUDIO[:3])
SPEECH = np.concatenate([GARDEN, TRAIN, LETTER])
VOICES = PROMPTS[:2]


def script(*tags):
    return " ".join(f"[S{tag}] {text}" for tag, text in zip(tags, TEXTS, strict=False))


def judge(text, speech=SPEECH, prompts=VOICES, **more):
    columns = {"audio": [(16_000, speech)], "text": [text], "reference_audio": [prompts]}
    return scores("dialogue", **columns, **{**OPTIONS, **more})


def verdicts(result):
    return [turn["verdict"] for turn in result["dialogue_turns_per_item"][0]]


def test_a_good_dialogue():
    result = judge(script(1, 2, 1))
    assert verdicts(result) == ["right"] * 3
    assert result["dialogue_speaker_accuracy"] == 1
    assert 0.75 < result["dialogue_sim_worst"] <= result["dialogue_sim"]
    assert result["dialogue_cpwer"] < 0.1
    ends = np.cumsum([0, len(GARDEN), len(TRAIN), len(LETTER)]) / 16_000
    for turn, start, end in zip(result["dialogue_turns_per_item"][0], ends, ends[1:], strict=False):
        assert (turn["start"], turn["end"]) == pytest.approx((start, end), abs=0.4)


def test_a_tag_that_repeats_the_last_speaker_begins_a_turn():
    result = judge(script(1, 1, 1))
    assert verdicts(result) == ["right", "wrong voice", "right"]
    assert result["dialogue_turns_per_item"][0][1]["voice"] == "S2"
    assert result["dialogue_speaker_accuracy"] == 2 / 3
    assert result["dialogue_sim_worst"] < 0.65 < result["dialogue_sim"]
    assert result["dialogue_cpwer"] > 0.5


@pytest.mark.gpu
def test_the_gpu_gives_the_same_turns():
    text, same = script(1, 1, 1) + " [S2] Nobody says any of this.", {"asr_backend": "transformers"}
    cpu = judge(text, device="cpu", cache=False, **same)
    forget_outputs()
    gpu = judge(text, device="cuda", cache=False, **same)
    assert verdicts(gpu) == verdicts(cpu) == ["right", "wrong voice", "right", "not spoken"]
    assert gpu["dialogue_sim"] == pytest.approx(cpu["dialogue_sim"], abs=1e-4)


def test_swapped_voices_are_all_wrong_though_cpwer_forgives_them():
    result = judge(script(2, 1, 2))
    assert result["dialogue_speaker_accuracy"] == 0
    assert result["dialogue_cpwer"] == judge(script(1, 2, 1))["dialogue_cpwer"]


def test_a_turn_that_was_never_spoken_counts_against_the_system():
    result = judge(script(1, 2, 1), np.concatenate([GARDEN, LETTER]))
    assert verdicts(result) == ["right", "not spoken", "right"]
    assert (result["dialogue_speaker_accuracy"], result["dialogue_turns_not_spoken"]) == (2 / 3, 1)


@pytest.mark.parametrize("sound", [np.zeros(64_000), noise(64_000)], ids=["silence", "noise"])
def test_no_speech_is_no_turn_and_no_similarity(sound):
    result = judge(script(1, 2), sound)
    assert (result["dialogue_speaker_accuracy"], result["dialogue_cpwer"]) == (0, 1)
    assert math.isnan(result["dialogue_sim"])


def test_a_short_turn_is_counted_apart():
    text = script(1, 2, 1).replace("flowers", "[S2] flowers [S1] [laughs] [S2] Um...")
    result = judge(text)
    assert verdicts(result) == ["right", *["too short"] * 3, "right", "right"]
    assert (result["dialogue_speaker_accuracy"], result["dialogue_turns_too_short"]) == (1, 3)
    assert math.isnan(judge(script(1, 2, 1), shortest_turn=9)["dialogue_speaker_accuracy"])


def test_one_prompt_gives_no_accuracy():
    columns = {"audio": AUDIO[:1], "text": [script(1)], "reference_audio": PROMPTS[:1]}
    result = scores("dialogue", **columns, **OPTIONS)
    assert math.isnan(result["dialogue_speaker_accuracy"]) and result["dialogue_sim"] > 0.75
    assert "1 item with one prompt" in str(notes("dialogue", **columns, **OPTIONS))


def test_one_prompt_of_both_voices_is_parted_by_its_text():
    both = (16_000, np.concatenate([read(CLIPS / "window_john.flac"), LETTER]))
    text = f"[S2] {TEXTS[3]} [S1] {TEXTS[2]}"
    result = judge(script(1, 1), SPEECH[: -len(LETTER)], both, prompt_text=[text])
    assert verdicts(result) == ["right", "wrong voice"]
    with pytest.raises(BadItemsError, match="in which the words of S3 were heard"):
        judge(script(1, 3), prompts=both, prompt_text=[f"{text} [S3] Nobody says any of this."])


@pytest.mark.parametrize(
    ("text", "prompts", "cause"),
    [
        ("Hello there.", VOICES, "text has words but no speaker tag"),
        ("[S1] [S2]", VOICES, "text has no words"),
        (script(1, 3), VOICES, "2 prompts, and none for S3"),
        (script(0, 1), VOICES, r"none for S0. The first is for \[S1\]"),
        (script(1, 2), VOICES[0], "1 prompt, and none for S2.*prompt_text"),
        (script(1, 2), [VOICES[0], None], "none for S2"),
        (script(1, 2), [VOICES[0], "gone.wav"], "gone.wav does not exist"),
        (script(1, 2), [VOICES[0]] * 2, "the same clip for S1 and S2"),
        (script(1, 2), [VOICES[0], (16_000, np.zeros(32_000))], "is silent"),
        (script(1, 2), [VOICES[0], (16_000, TRAIN[:8000])], "shorter than 1 s"),
        (script(1, 2), [VOICES[0], (16_000, noise(32_000))], "no speech in the prompt of S2"),
    ],
)
def test_a_bad_item_is_named(text, prompts, cause):
    with pytest.raises(BadItemsError, match=f"item 0: .*{cause}"):
        judge(text, prompts=prompts)


@pytest.fixture
def files(scratch_folder):
    soundfile.write("talk.wav", SPEECH, 16_000)
    for name, prompt in zip("ab", VOICES, strict=True):
        shutil.copy(prompt, f"{name}.flac")
    Path("script.txt").write_text(script(1, 2, 2).replace(" [", "\n["))
    return ["--audio", "talk.wav", "--text", "script.txt", *SETTINGS]


def test_one_dialogue_from_flags_and_from_python(command, files):
    prompts = ["--reference-audio", "a.flac", "--reference-audio", "b.flac"]
    finished = command("score", *files, *prompts, "--json", "--metrics", "dialogue")
    assert finished.scores["dialogue_speaker_accuracy"] == 2 / 3
    given = {"audio": "talk.wav", "text": "script.txt", "reference_audio": ["a.flac", "b.flac"]}
    run = speechgauge.score(metrics="dialogue", **given, **OPTIONS)
    assert run.flat()["dialogue_speaker_accuracy"] == 2 / 3


def store(command, name, prompts, metrics="dialogue"):
    row = {"id": "talk", "audio": "talk.wav", "text": script(1, 2, 1), "reference_audio": prompts}
    Path(f"{name}.jsonl").write_text(json.dumps(row))
    return command("score", f"{name}.jsonl", "--metrics", metrics, "--output", name, *SETTINGS)


def test_a_run_keeps_its_prompts_and_knows_when_one_has_changed(command, files, tmp_path):
    assert store(command, "run", ["a.flac", "b.flac"], "audio_faults").code == 0
    added = command("score", "run", "--metrics", "dialogue", "--output", "run", "--json", *SETTINGS)
    assert added.scores["dialogue_speaker_accuracy"] == 1
    [stored] = json.loads(Path("run/inputs.jsonl").read_text())["reference_audio"][1:]
    assert stored["path"] == "../b.flac" and stored["sha256"]
    assert store(command, "first", ["a.flac", "b.flac"]).code == 0
    assert "already holds 1 of 1" in store(command, "first", ["a.flac", "b.flac"]).err
    shutil.copy(AUDIO[1], "b.flac")
    assert "the audio differ" in store(command, "first", ["a.flac", "b.flac"]).err


def test_runs_with_their_prompts_in_another_order_are_not_compared(command, files):
    for name, prompts in {"one": "ab", "two": "ab", "swapped": "ba"}.items():
        assert store(command, name, [f"{own}.flac" for own in prompts]).code == 0
    assert "Speaker accuracy" in command("table", "one", "two").out
    assert "different reference_audio" in command("compare", "one", "swapped").err


@pytest.mark.slow
def test_wrong_voices_are_found_among_speakers_who_played_no_part_in_tuning(data):
    speakers = dialogues.speakers_in(data / "speech_en/manifest.tsv")
    made = [dialogues.dialogue(speakers, seed, 2 + seed % 4, 14) for seed in range(8)]
    result = scores("dialogue", **dialogues.columns_of(made), **OPTIONS)
    found = dialogues.verdicts_by_truth(made, result["dialogue_turns_per_item"])
    wrong, right = found["wrong, long"], found["right, long"]
    assert wrong["wrong voice"] >= 0.95 * wrong.total() > 10
    assert right["wrong voice"] + right["not spoken"] <= 0.03 * right.total()
    assert not found["left out"]["right"]


@pytest.mark.slow
def test_a_dialogue_in_chinese_japanese_or_korean(data):
    rows = read_tsv(data / "speech_cjk/manifest.tsv")
    stranger = read(data / "speech_en/1688/1688-142285-0000.flac")
    for lang, at in {"zh": 0, "ja": 10, "ko": 19}.items():
        first, unsaid, second = rows[at : at + 3]
        clips = [read(data / "speech_cjk" / row["path"]) for row in (first, second)]
        text = f"[S1]{first['text']}[S1]{unsaid['text']}[S2]{second['text']}"
        prompts = [(16_000, np.concatenate(clips)), (16_000, stranger)]
        result = judge(text, prompts[0][1], prompts, lang=lang, asr_model="openai/whisper-base")
        assert verdicts(result) == ["right", "not spoken", "wrong voice"], lang
        assert ("dialogue_cpwer" in result) == (lang == "ko")
