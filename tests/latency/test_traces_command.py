import json
import shutil

import pytest
import soundfile

from support.samples import CLIPS, TINY


def line(index, text="das ist ein Test", **more):
    delays = [500 * n for n in range(1, len(text.split()) + 1)]
    own = {"index": index, "prediction": text, "reference": "das ist ein Test", "delays": delays}
    return {**own, "source_length": 2000, "source": [f"/a/clip{index}.wav"], **more}


def test_text_gets_quality_without_the_end_mark(command, write_log):
    log = write_log(line(0, "das ist ein Test </s>"), "", line(1))
    scores = command("score", "--traces", log.parent, "--json").scores
    assert (scores["bleu"], scores["chrf"], scores["al"]) == pytest.approx((100, 100, 500))
    assert scores["al_low"] is None and scores["bleu_low"] < scores["bleu_high"] == 100


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (json.dumps(line(1))[:70], "is cut off"),
        (line(1, delays=[4, 3, 2, 1]), "has delays that decrease"),
        (line(1, delays=[1]), "has 1 delay"),
        ({"index": 1, "delays": []}, "has no source_length"),
        ("Traceback (most recent call last):", "is the text"),
    ],
)
def test_a_bad_line_is_named_or_skipped(command, write_log, bad, cause):
    log = write_log(line(0), "", bad)
    done = command("score", "--traces", log)
    assert done.code == 2
    assert f"line 3 of {log} {cause}" in done.err
    scores = command("score", "--traces", log, "--json", "--set", "on_error=skip").scores
    assert (scores["al"], scores["simul_latency_skipped"], scores["cjk_bleu_skipped"]) == (
        500,
        1,
        1,
    )


def test_references_follow_the_index(command, write_log, tmp_path):
    log = write_log(line(1, "b b b b"), line(0, "a a a a"))
    (tmp_path / "ref.txt").write_text("a a a a\nb b b b\n")
    scores = command(
        "score", "--traces", log, "--references", tmp_path / "ref.txt", "--json"
    ).scores
    assert scores["bleu"] == pytest.approx(100)


def test_references_follow_the_recordings_name(command, write_log, tmp_path):
    log = write_log(line(0, "a a a a"), line(1, "b b b b"))
    (tmp_path / "r.tsv").write_text("id\treferences\nclip1\tb b b b\nclip0\ta a a a\n")
    scores = command("score", "--traces", log, "--references", tmp_path / "r.tsv", "--json").scores
    assert scores["bleu"] == pytest.approx(100)


def test_references_of_another_length_are_refused(command, write_log, tmp_path):
    (tmp_path / "ref.txt").write_text("a\nb\n")
    done = command("score", "--traces", write_log(line(0)), "--references", tmp_path / "ref.txt")
    assert done.code == 2
    assert "has 1 trace, but" in done.err


def test_a_blank_reference_is_named_under_bleu(command, write_log):
    log = write_log(line(0), line(1, reference=" "))
    assert "item 1: references is blank" in command("score", "--traces", log).err
    scores = command("score", "--traces", log, "--json", "--set", "on_error=skip").scores
    assert (scores["bleu"], scores["cjk_bleu_skipped"]) == pytest.approx((100, 1))


def test_latency_needs_no_references(command, write_log):
    done = command("score", "--traces", write_log(line(0, reference=None)), "--json")
    assert done.scores["al"] == 500
    assert "bleu" not in done.scores
    assert "no references" in done.err


@pytest.mark.parametrize("more", [(), ("--set", "on_error=skip"), ("--shard", "1/2")])
@pytest.mark.parametrize(
    ("second", "message"),
    [
        (line(0, source="other.wav"), "both have the index 0, as if two runs"),
        (line(1, source="so a test", source_length=3, delays=[1, 2, 3, 3]), "speech and text"),
        (line(1, source_length=120_000), "--segmentation"),
    ],
)
def test_a_log_that_is_not_one_run_of_sentences_is_refused(
    command, write_log, tmp_path, second, message, more
):
    log = write_log(line(0), second)
    done = command("score", "--traces", log, "--output", tmp_path / "run", *more)
    assert done.code == 2
    assert message in done.err


@pytest.mark.parametrize(
    ("indexes", "name", "content", "message"),
    [
        ((0, 1), "r.tsv", "id\treferences\nx\ta a a a\ny\tb b b b\n", "x, y, are not those of"),
        ((7, 5), "r.txt", "a a a a\nb b b b\n", "not in the order of its indexes"),
        ((0, 1), "r.tsv", "id\treferences\n0\ta a a a\n1\tb b b b\n", "by index and by recording"),
    ],
)
def test_references_are_not_paired_by_luck(
    command, write_log, tmp_path, indexes, name, content, message
):
    first, second = indexes
    log = write_log(line(first, "a a a a", source="1.wav"), line(second, "b b b b", source="0.wav"))
    (tmp_path / name).write_text(content)
    words = ("score", "--traces", log, "--references", tmp_path / name, "--json")
    done = command(*words)
    assert done.code == 2
    assert message in done.err
    assert "--in-order" in done.err
    assert command(*words, "--in-order").scores["bleu"] == pytest.approx(100)


@pytest.mark.parametrize("indexes", [(None, None), (1, 2)])
def test_lines_of_references_follow_a_log_that_is_in_order(command, write_log, tmp_path, indexes):
    first, second = indexes
    log = write_log(line(first, "a a a a", source="1.wav"), line(second, "b b b b", source="0.wav"))
    (tmp_path / "r.txt").write_text("a a a a\nb b b b\n")
    done = command("score", "--traces", log, "--references", tmp_path / "r.txt", "--json")
    assert done.scores["bleu"] == pytest.approx(100)


@pytest.fixture
def two_talks(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "- {wav: a.wav, offset: 0, duration: 2}\n- {wav: b.wav, offset: 0, duration: 2}\n"
    )
    (tmp_path / "r.txt").write_text("das ist ein Test\n" * 2)
    return ("--segmentation", tmp_path / "s.yaml", "--references", tmp_path / "r.txt", "--json")


@pytest.mark.parametrize("index", [0, None])
def test_a_talk_that_the_log_lacks_is_named_or_skipped(command, write_log, two_talks, index):
    words = ("score", "--traces", write_log(line(index, source="a.wav")), *two_talks)
    done = command(*words)
    assert done.code == 2
    assert "of b.wav is not in" in done.err
    scores = command(*words, "--set", "on_error=skip").scores
    assert (scores["long_yaal"], scores["simul_latency_skipped"]) == (500, 1)


def test_a_talk_with_a_bad_trace_is_skipped_once(command, write_log, two_talks):
    log = write_log(line(0, source="a.wav"), line(1, source="b.wav", delays=[1]))
    scores = command("score", "--traces", log, *two_talks, "--set", "on_error=skip").scores
    assert scores["simul_latency_skipped"] == 1


def test_the_ids_of_segments_references_are_not_words(command, write_log, two_talks, tmp_path):
    log = write_log(line(0, source="a.wav"), line(1, source="b.wav"))
    table = tmp_path / "r.tsv"
    table.write_text("id\treferences\ns1\tdas ist ein Test\ns2\tdas ist ein Test\n")
    words = ("score", "--traces", log, *two_talks[:3], table, "--json")
    assert "--in-order" in command(*words).err
    assert command(*words, "--in-order").scores["long_bleu"] == pytest.approx(100)


@pytest.mark.parametrize("content", ["", "just some text\n"])
def test_a_file_that_is_no_log_is_refused(command, write_log, content):
    done = command("score", "--traces", write_log(content))
    assert done.code == 2
    assert "instances.log" in done.err


def test_speech_gets_asr_bleu_after_its_folder_moved(command, write_log, tmp_path):
    durations = [1000 * soundfile.info(CLIPS / "garden.flac").duration]
    reference = "The garden was full of yellow flowers."
    speech = {"delays": [900], "durations": durations, "reference": reference, "elapsed": []}
    log = write_log(line(0, "C:\\old\\out\\wavs\\0_pred.flac", **speech))
    lost = command("score", "--traces", log, "--json", "--lang", "en")
    assert lost.scores["start_offset"] == 900
    assert "not there or beside the log" in lost.err

    (tmp_path / "wavs").mkdir()
    shutil.copy(CLIPS / "garden.flac", tmp_path / "wavs/0_pred.flac")
    assert "--lang" in command("score", "--traces", log).err
    model = ("--lang", "en", "--set", f"asr_model={TINY}", "--set", "word_times=asr", "--json")
    scores = command("score", "--traces", log, *model).scores
    assert scores["asr_bleu"] == pytest.approx(100)
    assert 900 < scores["start_offset_aligned"] < 1300

    empty = line(1, "wavs/1_pred.wav", **{**speech, "delays": [], "durations": []})
    log = write_log(line(0, "wavs/0_pred.flac", **speech), empty)
    scores = command("score", "--traces", log, *model).scores
    assert (scores["latency_empty"], scores["start_offset"]) == (1, 900)
    assert scores["asr_bleu"] < 50


@pytest.mark.parametrize(
    ("segments", "sources", "cause"),
    [
        (
            "- {wav: 007, offset: 0, duration: 2}",
            ["007.wav", "007.wav"],
            "are both of 007, as if two runs",
        ),
        ("- {wav: a, offset: 0, duration: 2}", ["a.wav", "b.wav"], "line 2 of"),
        ("- {wav: a, offset: 0}", ["a.wav"], "segment 1, has no duration"),
        ("- {wav: a, offset: 0", ["a.wav"], "is not valid YAML"),
        ("- {wav: a, offset: 0, duration: 2}\n" * 2, ["a.wav"], "has 2 segments, but"),
    ],
)
def test_a_bad_segmentation_exits(command, write_log, tmp_path, segments, sources, cause):
    (tmp_path / "s.yaml").write_text(segments)
    (tmp_path / "r.txt").write_text("das ist ein Test\n")
    log = write_log(*(line(index, source=source) for index, source in enumerate(sources)))
    files = ("--segmentation", tmp_path / "s.yaml", "--references", tmp_path / "r.txt")
    done = command("score", "--traces", log, *files)
    assert done.code == 2
    assert cause in done.err


def test_a_log_cut_within_a_character_keeps_its_other_lines(command, write_log):
    log = write_log(line(0))
    log.write_bytes(log.read_bytes() + '{"index": 1, "prediction": "你好'.encode()[:-1])
    assert f"line 2 of {log} is cut off" in command("score", "--traces", log).err
    scores = command("score", "--traces", log, "--json", "--set", "on_error=skip").scores
    assert scores["al"] == 500
