"""simulstream's logs. The expected values are from omnisteval 0.1.10, on simulstream's reader."""

import json

import pytest

SEGMENTS = "- {wav: NAME, offset: 0.5, duration: 3}\n- {wav: NAME, offset: 4, duration: 14}\n"
OUR_REFERENCES = "Guten Morgen allerseits.\nWie geht es euch heute?\n"
PUBLIC_REFERENCES = "Grazie a tutti.\nTornato a New York, io sono l'insegnante.\n"


def step(seconds, computation, written, deleted=""):
    times = {"id": 7, "total_audio_processed": seconds, "computation_time": computation}
    return {**times, "generated_tokens": written.split(), "deleted_tokens": deleted.split()}


LOG = [
    {"model_loading_time": 2.0},
    {"id": 7, "metadata": {"wav_name": "talks/a.wav"}},
    step(2, 3.5, "▁Guten ▁Mor gen s"),
    step(4, 0.5, "▁alle ▁Was", "s"),
    step(6, 0.25, "rseits . ▁Wie ▁geht", "▁Was"),
    step(18, 1, "▁es ▁euch ?"),
]


@pytest.fixture
def long_form(command, tmp_path):
    def run(log, recording, references, lang):
        (tmp_path / "s.yaml").write_text(SEGMENTS.replace("NAME", recording))
        (tmp_path / "r.txt").write_text(references)
        files = ("--segmentation", tmp_path / "s.yaml", "--references", tmp_path / "r.txt")
        return command("score", "--traces", log, *files, "--lang", lang, "--json")

    return run


def headline(scores):
    return [scores[key] for key in ("long_bleu", "long_yaal", "long_yaal_ca", "long_dal_ca")]


def test_a_word_counts_from_its_last_change(long_form, write_log):
    scores = long_form(write_log(*LOG), "a.wav", OUR_REFERENCES, "de").scores
    assert headline(scores) == pytest.approx([73.5797, 1550.0, 2383.3333, 5062.5], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test_metrics", [5.8368, 5124.6606, 4585.6846, 10652.7842]),
        ("test_all_text_deleted", [36.8967, None, None, 20757.3102]),
    ],
)
def test_the_public_logs(data, long_form, name, expected):
    log = data / f"latency/simulstream/{name}.jsonl"
    scores = long_form(log, "ted_1096.wav", PUBLIC_REFERENCES, "it").scores
    assert headline(scores) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (step(20, 1, "", "▁never"), "had not written last"),
        (json.dumps(step(20, 1, "a"))[:30], "line 7 is cut off"),
        ({**step(20, 1, "a"), "id": 8}, "no step of a recording"),
        ({"delays": [1], "source_length": 9}, "no step of a recording"),
        ({"id": 8, "metadata": {"wav_name": "talks/a.wav"}}, "both begin talks/a.wav, as if two"),
        (step(2, 1, ""), "a step at 2 s after one at 18 s"),
        (step(20, 1, "Mor@@ gen"), "only their own tokenizer can join"),
    ],
)
def test_a_faulty_log_gets_its_cause(command, write_log, last, cause):
    done = command("score", "--traces", write_log(*LOG, last))
    assert done.code == 2 and cause in done.err


def test_characters_need_no_marks(command, write_log):
    log = write_log(*LOG[:2], step(1, 0, "你好"), step(3, 0, "世 界"))
    done = command("score", "--traces", log, "--json")
    assert done.scores["ap"] == pytest.approx(8 / 12)
    assert "unit:char" in done.scores["simul_latency_signature"]
