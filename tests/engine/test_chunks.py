"""The way of a corpus's audio to a model, in corpora of several chunks."""

import io
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import datasets
import numpy as np
import pytest
import soundfile
import torch

import speechgauge
from speechgauge import BadItemsError, InputError
from speechgauge.audio import clip as clips
from speechgauge.audio import recordings
from speechgauge.audio.cells import read_clip
from speechgauge.core import threads
from speechgauge.core.memory import Recent
from speechgauge.engine import chunks
from speechgauge.models import batching
from speechgauge.models.outputs import forget_outputs
from support.scoring import noise

RATE, COUNT, CHUNK = 24_000, 18, 4
# In samples. They are in no order, and the last is the longest.
LENGTHS = [3000 + 300 * (7 * at % 17) for at in range(COUNT - 1)] + [9000]


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch, fresh_cache):
    monkeypatch.setattr(chunks, "_MODEL_CHUNK", CHUNK)
    monkeypatch.setattr(chunks, "_GPU_CHUNK", CHUNK)
    monkeypatch.setattr("speechgauge.audio.threads.cores", lambda: 3)
    # So that only a chunk's hold can spare a second decoding.
    monkeypatch.setattr(clips, "_SAMPLES", Recent(0))


@pytest.fixture
def decoded(monkeypatch):
    """How often each whole recording was."""
    counts, blocks = Counter(), recordings.Recording.blocks

    def counted(recording, stretch=None):
        counts[recording._source] += stretch is None
        return blocks(recording, stretch)

    monkeypatch.setattr(recordings.Recording, "blocks", counted)
    return counts


@pytest.fixture
def corpus(tmp_path):
    def write(suffix="wav", channels=1):
        paths = [tmp_path / f"{at}.{suffix}" for at in range(COUNT)]
        for at, (path, length) in enumerate(zip(paths, LENGTHS, strict=True)):
            soundfile.write(path, np.tile(noise(length, at)[:, None], channels), RATE)
        # Until its times have settled, a new file is not known by them.
        time.sleep(0.05)
        return {"audio": [*map(str, paths)], "text": [words(2 * n // 3) for n in LENGTHS]}

    return write


def words(length):
    return "la " * (length // 200)


class Model:
    """It hears a word for each 200 samples, so a transcript that goes astray is an error."""

    def __init__(self, at_each_call=lambda model: None):
        self.batches = []

        def transcribe(batch, lang):
            self.batches.append([len(samples) for samples in batch])
            at_each_call(self)
            return [words(len(samples)) for samples in batch]

        # A new one for each model, so that none finds another's transcripts.
        transcribe.version = time.time_ns()
        self.options = {"asr_model": transcribe, "normalize": "none", "cache": False}

    def score(self, columns, metrics="cer_consistency", **options):
        options = {**({} if "lang" in columns else {"lang": "en"}), **self.options, **options}
        return speechgauge.score(columns, metrics, progress=False, **options)


@pytest.mark.parametrize(("suffix", "channels"), [("wav", 1), ("flac", 2), ("mp3", 1)])
@pytest.mark.parametrize("stored", [False, True])
def test_each_clip_is_decoded_once_for_all_metrics(
    corpus, decoded, tmp_path, suffix, channels, stored
):
    columns = corpus(suffix, channels)
    columns["lang"] = ["en", "de", "en"] * (COUNT // 3)

    def loudness(audio):
        return float(audio.array.std())

    metrics = ["cer_consistency", "audio_faults", "duration_ratio", loudness]
    soundfile.write(prompt := tmp_path / "prompt.wav", noise(5000), RATE)
    time.sleep(0.05)
    columns["reference_audio"] = [str(prompt)] * COUNT
    run = Model().score(columns, metrics, output=tmp_path / "run" if stored else None)
    assert run.scores["wer_consistency"] == 0
    assert list(decoded.values()) == [1] * (COUNT + 1)


def test_audio_in_a_data_set_or_in_bytes_is_decoded_once(corpus, decoded):
    columns = corpus("flac")
    contents = [Path(path).read_bytes() for path in columns["audio"]]
    cells = datasets.Dataset.from_dict({"audio": [{"bytes": c, "path": None} for c in contents]})
    for audio in (contents, cells.cast_column("audio", datasets.Audio(decode=False))["audio"]):
        decoded.clear()
        module = speechgauge.load("cer_consistency", lang="en", **Model().options)
        assert module.compute(audio=audio, text=columns["text"])["wer_consistency"] == 0
        assert list(decoded.values()) == [1] * COUNT


def test_stretches_of_a_recording_are_read_together(tmp_path, decoded, monkeypatch):
    # Room for three recordings on disk, where the corpus goes round all six.
    monkeypatch.setattr(recordings, "_SPOOLS", Recent(3 * recordings._DISK_ROOM // 128))
    for at in range(6):
        soundfile.write(tmp_path / f"{at}.mp3", noise(2 * RATE, at), RATE)
    audio = [
        {"path": str(tmp_path / f"{at}.mp3"), "start": turn / 2, "end": turn / 2 + (at + 1) / 20}
        for turn in range(3)
        for at in range(6)
    ]
    text = [words(800 * (at + 1)) for at in range(6)] * 3
    assert Model().score({"audio": audio, "text": text}).scores["wer_consistency"] == 0
    assert list(decoded.values()) == [1] * 6


@pytest.mark.parametrize("form", ["bytes", "data set"])
def test_stretches_of_audio_in_memory_are_read_together(tmp_path, decoded, monkeypatch, form):
    monkeypatch.setattr(clips, "_SAMPLES", Recent(1 << 20))
    soundfile.write(path := tmp_path / "talk.mp3", noise(2 * RATE), RATE)
    time.sleep(0.05)
    data = {"start": [at / 10 for at in range(10)], "end": [at / 10 + 0.5 for at in range(10)]}
    data["text"] = [words(8000)] * 10
    if form == "bytes":
        data["audio"] = [{"bytes": path.read_bytes(), "path": None} for _ in range(10)]
    else:
        data = datasets.Dataset.from_dict({**data, "audio": [str(path)] * 10})
        data = data.cast_column("audio", datasets.Audio(decode=False))
    assert Model().score(data).scores["wer_consistency"] == 0
    assert list(decoded.values()) == [1]


def test_a_file_that_states_no_length_is_taken_to_be_long():
    import av

    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    with av.open(pipe := Pipe(), "w", format="webm") as container:
        stream = container.add_stream("libopus", 48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(noise(480_000)[None], format="flt", layout="mono")
        frame.rate = 48_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    clip = read_clip(pipe.getvalue(), {})
    assert clip.header().duration > clip.facts().duration > 9


def test_an_interruption_does_not_wait_for_the_next_chunk(corpus, monkeypatch):
    columns, surveyed, survey = corpus(), [], clips.Clip._survey
    monkeypatch.setattr("speechgauge.audio.threads.cores", lambda: 1)

    def slow_after_the_first_chunk(clip):
        surveyed.append(clip)
        if len(surveyed) > CHUNK:
            assert threads._STOPS.get()[0].wait(20)
        return survey(clip)

    def interrupt(model):
        raise KeyboardInterrupt

    monkeypatch.setattr(clips.Clip, "_survey", slow_after_the_first_chunk)
    with pytest.raises(KeyboardInterrupt):
        Model(interrupt).score(columns)
    assert len(surveyed) <= CHUNK + 1


IN_THE_BACKGROUND = """
import sys, threading, speechgauge

def score():
    threading.main_thread().join()
    clips = sys.argv[1:] * 5
    print(module.compute(audio=clips, reference_audio=clips)["duration_ratio"])

module = speechgauge.load("duration_ratio")
threading.Thread(target=score).start()
"""


@pytest.mark.slow
def test_a_thread_can_score_after_the_main_one_has_ended(corpus):
    command = [sys.executable, "-c", IN_THE_BACKGROUND, *corpus()["audio"]]
    assert subprocess.check_output(command, text=True) == "1.0\n"


def test_batches_are_of_like_length_across_the_corpus(corpus):
    model = Model()
    run = model.score(corpus(), per_item=True, batch_size=2)
    assert run.scores["cer_consistency_transcript_per_item"] == [
        words(2 * length // 3).strip() for length in LENGTHS
    ]
    in_turn = [length for batch in sorted(map(sorted, model.batches)) for length in batch]
    assert in_turn == sorted(in_turn) and {len(batch) for batch in model.batches} == {2}


def test_the_next_chunk_is_decoded_while_the_model_runs_and_no_more(corpus, decoded):
    columns, held = corpus(), []

    def wait_for_the_next(model):
        due, end = min(COUNT, CHUNK * (len(model.batches) + 1)), time.monotonic() + 20
        while len(decoded) < due and time.monotonic() < end:
            time.sleep(0.001)
        held.append((len(decoded) - due, len(clips._HOLDS) - others))

    others, running = len(clips._HOLDS), threading.active_count()
    Model(wait_for_the_next).score(columns)
    assert [ahead for ahead, _ in held] == [0] * 5
    assert max(holds for _, holds in held) <= 2 * CHUNK
    assert len(clips._HOLDS) <= others and threading.active_count() <= running


def test_a_chunk_of_long_clips_has_fewer(corpus, monkeypatch):
    monkeypatch.setattr(chunks, "_BYTES_AN_ITEM", 20_000)
    model = Model()
    model.score(corpus())
    assert (len(model.batches[0]), len(model.batches[-1])) == (3, 1)


def write_m4a(path, samples):
    import av

    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


def test_broken_files_anywhere_are_named_before_the_model_runs(corpus, decoded, tmp_path):
    columns, model = corpus(), Model()
    for suffix in ("wav", "flac", "mp3", "ogg", "m4a"):
        path = tmp_path / f"cut.{suffix}"
        if suffix == "m4a":
            write_m4a(path, noise(5 * RATE))
        else:
            soundfile.write(path, noise(5 * RATE), RATE)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
        columns["audio"].append(str(path))
    (tmp_path / "text.wav").write_text("no audio")
    (tmp_path / "empty.wav").touch()
    columns["audio"] += [str(tmp_path / f"{name}.wav") for name in ("text", "empty", "missing")]
    columns["text"] += ["la"] * 8
    with pytest.raises(BadItemsError) as raised:
        model.score(columns)
    causes = list(raised.value.problems.values())
    assert ["cut off" in cause for cause in causes] == [True] * 5 + [False] * 3
    assert not model.batches and len(decoded) <= CHUNK


def spoil(columns, *positions):
    for at in positions:
        soundfile.write(columns["audio"][at], np.full(LENGTHS[at], np.nan), RATE, "FLOAT")


def test_faults_that_only_decoding_shows_are_all_named_together(corpus):
    columns, model = corpus(), Model()
    spoil(columns, 1, COUNT - 1)
    with pytest.raises(BadItemsError, match="NaN") as raised:
        model.score(columns)
    assert raised.value.problems.keys() == {"1", str(COUNT - 1)} and len(model.batches) == 1
    scores = Model().score(columns, on_error="skip").scores
    assert (scores["wer_consistency"], scores["cer_consistency_skipped"]) == (0, 2)


def test_a_file_that_changes_after_its_header_is_read_is_not_scored(corpus):
    columns = corpus()
    model = Model(lambda _: soundfile.write(columns["audio"][-1], noise(500), RATE))
    with pytest.raises(BadItemsError, match="changed while it was being scored"):
        model.score(columns)


def test_an_odd_clip_of_a_late_chunk_is_warned_of(corpus):
    columns = corpus()
    soundfile.write(columns["audio"][-1], noise(9000) + 0.3, RATE)
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="1 clip with a large DC offset"):
        Model().score(columns)


def test_a_function_that_runs_out_of_memory_gets_half_as_many(corpus, monkeypatch):
    def cramped(model):
        if len(model.batches[-1]) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(batching, "FITTING", {})
    model = Model(cramped)
    assert model.score(corpus()).scores["wer_consistency"] == 0
    assert [len(batch) for batch in model.batches[:3]] == [4, 2, 2]


def stored_files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_run_that_a_late_fault_stopped_goes_on_once_it_is_mended(corpus, tmp_path):
    columns, model = corpus(), Model()
    spoil(columns, COUNT - 1)
    with pytest.raises(BadItemsError):
        model.score(columns, output=tmp_path / "run")
    assert json.loads((tmp_path / "run/run.json").read_text())["inputs"].startswith("early-")
    corpus()
    model.batches.clear()
    forget_outputs()
    model.score(columns, output=tmp_path / "run")
    assert sum(map(len, model.batches)) == COUNT % CHUNK
    resumed = stored_files(tmp_path / "run")
    (tmp_path / "run").rename(tmp_path / "resumed")
    model.score(columns, output=tmp_path / "run")
    assert resumed == stored_files(tmp_path / "run")


@pytest.mark.parametrize("changed", ["audio", "text"])
def test_an_unfinished_run_is_not_taken_up_with_other_inputs(corpus, tmp_path, changed):
    def interrupt(model):
        if len(model.batches) == 3:
            raise KeyboardInterrupt

    columns, model = corpus(), Model(interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.score(columns, output=tmp_path / "run")
    before = stored_files(tmp_path / "run")
    if changed == "audio":
        soundfile.write(columns["audio"][0], noise(LENGTHS[0], 99), RATE)
    else:
        columns["text"][-1] = "other words"
    with pytest.raises(InputError, match="the ids, the text or the audio differ"):
        model.score(columns, output=tmp_path / "run")
    assert stored_files(tmp_path / "run") == before
    run = model.score(columns, output=tmp_path / "run", overwrite=True)
    assert run.scores == speechgauge.open_run(tmp_path / "run").scores
    assert not (tmp_path / "run/parts").exists()
