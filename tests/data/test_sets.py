import json
import shutil
from collections import Counter
from pathlib import Path

import datasets
import pyarrow.parquet
import pytest
import soundfile

import speechgauge
from speechgauge import InputError, SpeechgaugeWarning
from speechgauge.audio.cells import read_clip
from speechgauge.data import fleurs
from speechgauge.data.little_prince import read_paired
from speechgauge.data.loading import list_datasets, load_dataset
from speechgauge.data.ravdess import fields_of
from speechgauge.data.recipe import pick_language
from speechgauge.metrics.voice.emotion2vec_sim import EMOTIONS
from support.archives import zip_of
from support.samples import AUDIO

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def rows(table, *names):
    return [tuple(row[name] for name in names) for row in table]


def heard(table, column="reference_audio"):
    """Which of the sample clips each row holds."""
    clips = [Path(clip).read_bytes() for clip in AUDIO]
    return [clips.index(Path(cell["path"]).read_bytes()) for cell in table[column]]


@pytest.mark.parametrize("local", [False, True])
def test_ravdess(server, copies, local):
    clips = load_dataset("ravdess", data_dir=copies if local else None)
    assert isinstance(clips, datasets.Dataset)
    assert rows(clips, "channel", "emotion", "labels", "intensity", "actor", "gender") == [
        ("speech", "calm", "neutral", "strong", 1, "male"),
        ("speech", "disgust", "disgusted", "normal", 12, "female"),
        ("song", "happy", "happy", "normal", 1, "male"),
    ]
    assert rows(clips, "text", "repetition")[1] == ("Dogs are sitting by the door", 2)
    assert heard(clips, "audio") == [0, 1, 2]
    assert bool(server.asked) != local


def test_every_real_ravdess_name_fits_the_published_design(data):
    names = (data / "ravdess/all_filenames.txt").read_text().split()
    fields = [fields_of(Path(name).stem) for name in names]
    emotions = Counter(row["emotion"] for row in fields)
    assert (emotions.pop("neutral"), list(emotions.values())) == (96, [192] * 7)
    assert Counter(row["gender"] for row in fields) == {"male": 720, "female": 720}
    assert {row["labels"] for row in fields} <= set(EMOTIONS)


@pytest.mark.parametrize("decode", [False, True])
def test_real_ravdess_goes_straight_into_a_metric(data, decode):
    clips = load_dataset("ravdess", data_dir=data / "ravdess")
    paths = sorted((data / "ravdess").glob("*/*.wav"), key=lambda path: path.name)
    assert list(clips["id"]) == [path.stem for path in paths]
    if decode:
        clips = clips.cast_column("audio", datasets.Audio())
    metric, others = speechgauge.load("duration_ratio"), [AUDIO[0]] * 16
    expected = metric.compute(audio=paths, reference_audio=others)
    assert metric.compute(audio=clips["audio"], reference_audio=others) == expected


def test_torchcodec_decoders_go_straight_into_a_metric(copies):
    pytest.importorskip("torchcodec")
    plain = load_dataset("ravdess", data_dir=copies)
    clips = plain.cast_column("audio", datasets.Audio())
    paths = [cell["path"] for cell in plain["audio"]]
    assert len(paths) == 3 and hasattr(clips[0]["audio"], "get_all_samples")
    metric = speechgauge.load("duration_ratio")

    def score(audio):
        return metric.compute(audio=audio, reference_audio=[AUDIO[3]] * len(audio))

    assert score(clips["audio"]) == score(paths)
    assert score([clips[2]["audio"]]) == score(paths[2:])
    clip = read_clip(clips[0]["audio"], {})
    assert clip.header().frames == soundfile.info(paths[0]).frames and not clip.was_decoded
    assert score(clips[1:]["audio"]) == score(clips["audio"][1:]) == score(paths[1:])


def test_ravdess_copies_count_once_and_strangers_are_named(tmp_path):
    for name in ("a/03-01-01-01-01-01-01.wav", "b/03-01-01-01-01-01-01.wav", "03-01-09.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"same")
    with pytest.warns(SpeechgaugeWarning, match=r"03-01-09.wav"):
        assert len(load_dataset("ravdess", data_dir=tmp_path)) == 1
    (tmp_path / "b/03-01-01-01-01-01-01.wav").write_bytes(b"other")
    with pytest.raises(InputError, match="differ"):
        load_dataset("ravdess", data_dir=tmp_path)


@pytest.mark.parametrize("given", [None, "zh-en-littleprince.zip", ".", "set", "json"])
def test_little_prince(copies, given):
    if given in ("set", "json"):
        shutil.unpack_archive(copies / "zh-en-littleprince.zip", copies / "set")
    given = "set/zh-en-littleprince/dataset_paired.json" if given == "json" else given
    story = load_dataset("little_prince", data_dir=given and copies / given)
    assert rows(story, "id", "sources", "references")[1] == ("2", "什么？", "What?")
    assert heard(story) == [0, 1]
    assert story.info.license == "unknown"


def test_a_local_paired_set_keeps_items_whose_audio_is_missing(tmp_path):
    entries = [
        {"id": name, "source_speech_path": path, "source_text": "s", "reference_text": "r"}
        for name, path in (("007", "ann/1.flac"), ("b", "x/2.wav"))
    ]
    (tmp_path / "ann").mkdir()
    shutil.copy(AUDIO[0], tmp_path / "ann/1.flac")
    (tmp_path / "mine.json").write_text(json.dumps(entries))
    assert rows(read_paired(tmp_path / "mine.json"), "id", "source_speech_path") == [
        ("007", str(tmp_path / "ann/1.flac")),
        ("b", str(tmp_path / "audio/2.wav")),
    ]
    with pytest.warns(SpeechgaugeWarning, match="no audio file for 1 item: b"):
        mine = load_dataset("little_prince", data_dir=tmp_path)
    with pytest.raises(InputError, match=r"2.wav does not exist"):
        speechgauge.load("duration_ratio").compute(
            audio=AUDIO[:2], reference_audio=mine["reference_audio"]
        )


def test_two_paths_are_not_matched_to_one_file_by_its_name(tmp_path):
    entries = [
        {"source_speech_path": path, "source_text": "s", "reference_text": "r"}
        for path in ("ann/1.flac", "bob/1.flac")
    ]
    (tmp_path / "audio").mkdir()
    shutil.copy(AUDIO[0], tmp_path / "audio/1.flac")
    (tmp_path / "mine.json").write_text(json.dumps(entries))
    with pytest.raises(InputError, match=r"ann/1\.flac and bob/1\.flac would both be read as"):
        load_dataset("little_prince", data_dir=tmp_path)


def test_an_archive_cannot_point_at_a_file_outside_it(tmp_path):
    entry = {"source_speech_path": AUDIO[0], "source_text": "s", "reference_text": "r"}
    (tmp_path / "set.zip").write_bytes(zip_of({"dataset_paired.json": json.dumps([entry])}))
    with pytest.raises(InputError, match="outside"):
        load_dataset("little_prince", data_dir=tmp_path / "set.zip")


@pytest.mark.parametrize(("pair", "local"), [("en-zh", False), ("en_us-cmn_hans_cn", True)])
def test_fleurs_is_joined_by_sentence(server, copies, pair, local):
    with pytest.warns(SpeechgaugeWarning, match="1 sentence that cmn_hans_cn lacks: 5"):
        joined = load_dataset("flores_audio", pair, data_dir=copies if local else None)
    assert rows(joined, "id", "sentence_id", "sources", "references") == [
        ("901", 7, '"Go," he said', "他说走"),
        ("903", 3, 'A 5" nail', "钉子"),
        ("904", 7, '"Go," he said', "他说走"),
    ]
    assert heard(joined) == [0, 2, 3]
    assert len(server.asked) == (0 if local else 3)
    chrf = speechgauge.load("cjk_chrf")
    assert chrf.compute(predictions=joined["references"], references=joined["references"])[
        "chrf"
    ] == pytest.approx(100)


@pytest.mark.parametrize(
    ("field", "sentence"),
    [
        ('"""Go home,"" he said."', '"Go home," he said.'),
        ('"They call it ""the rock""."', 'They call it "the rock".'),
        ('"Sie nennen ihn „Fels"" und lachen."', 'Sie nennen ihn „Fels" und lachen.'),
        ('"""Go home."""', '"Go home."'),
        # These are not quoted, and their marks are their own.
        ('They call it "the rock".', 'They call it "the rock".'),
        ('"Go," he said, "go home."', '"Go," he said, "go home."'),
        ('"Go home."', '"Go home."'),
        ('"Go home, he said.', '"Go home, he said.'),
    ],
)
def test_a_fleurs_sentence_has_its_own_quote_marks_and_no_others(copies, field, sentence):
    for language in ("en_us", "cmn_hans_cn"):
        (copies / f"data/{language}/test.tsv").write_text(
            f'1\t901.wav\t{field}\t"a lone mark\t" | a |\t16000\tMALE\n'
            "2\t902.wav\tNext\tnext\tn |\t16000\tMALE\n",
            encoding="utf-8",
        )
    joined = load_dataset("flores_audio", "en-zh", data_dir=copies)
    assert rows(joined, "sources", "references") == [(sentence, sentence), ("Next", "Next")]


def test_two_copies_of_fleurs_are_not_chosen_between(copies):
    shutil.copytree(copies / "data", copies / "changed")
    with pytest.raises(InputError, match="several copies of FLEURS"):
        load_dataset("flores_audio", "en-zh", data_dir=copies)


@pytest.mark.parametrize(
    ("spelling", "config"),
    [
        ("Chinese", "cmn_hans_cn"),
        ("zho_Hans", "cmn_hans_cn"),
        ("yue", "yue_hant_hk"),
        ("jpn_Jpan", "ja_jp"),
        ("kor_Hang", "ko_kr"),
        ("es", "es_419"),
    ],
)
def test_names_for_fleurs_languages(spelling, config):
    assert len(set(fleurs.CONFIGS)) == 102
    assert pick_language(spelling, fleurs.CONFIGS, "FLEURS") == config


@pytest.fixture
def speech(tmp_path):
    def make(*names):
        (tmp_path / "speech").mkdir()
        for name, clip in zip(names, AUDIO, strict=False):
            shutil.copy(clip, tmp_path / "speech" / f"{name}.flac")
        return tmp_path / "speech"

    return make


@pytest.mark.parametrize(
    ("names", "sources"),
    [
        (["1", "2", "3"], ["one", "two", "three"]),
        (["0", "2"], ["one", "three"]),
        (["flores200_001_f5", "flores200_003_f5"], ["one", "three"]),
    ],
)
def test_flores_text_with_own_speech(speech, names, sources):
    made = load_dataset("flores_audio", "en-zh", speech_dir=speech(*names))
    assert list(made["sources"]) == sources
    assert heard(made) == list(range(len(names)))
    assert (made.info.license, made.split) == ("cc-by-sa-4.0", "devtest")


def test_flores_names_lines_with_no_speech_and_tells_scripts_apart(speech, copies):
    with pytest.warns(SpeechgaugeWarning, match=r"2 lines with no file in .*: 1, 3"):
        made = load_dataset(
            "flores_audio", "en-zh_TW", speech_dir=speech("2"), data_dir=copies, first_line=1
        )
    assert rows(made, "sentence_id", "references") == [(2, "兩")]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        (["1", "4"], {}, "none belongs to 4"),
        (["0", "1"], {"first_line": 1}, "none belongs to 0"),
        (["a", "b"], {"in_order": True}, "2 files for 3 lines"),
        (["a", "b", "c"], {}, "do not say which line.*--in-order"),
        (["1_seed3", "2_seed1", "3_seed2"], {}, "do not say which line"),
        (["3", "1_take2"], {}, "do not say which line"),
        (["1", "2"], {}, "from 0 or from 1.*--first-line"),
    ],
)
def test_speech_whose_lines_are_not_certain(speech, names, options, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset("flores_audio", "en-zh", speech_dir=speech(*names), **options)


@pytest.mark.parametrize(
    ("names", "flags", "sources"),
    [
        (["a", "b", "c"], ["--in-order"], ["one", "two", "three"]),
        (["1", "2"], ["--first-line", "0"], ["two", "three"]),
        (["1", "2"], ["--first-line", "1"], ["one", "two"]),
    ],
)
def test_a_flag_settles_the_lines(command, speech, tmp_path, names, flags, sources):
    words = ("--config", "en-zh", "--speech-dir", speech(*names), "--output", tmp_path / "set")
    assert command("datasets", "export", "flores_audio", *words, *flags).code == 0
    (table,) = tmp_path.glob("set/data/*.parquet")
    assert pyarrow.parquet.read_table(table)["sources"].to_pylist() == sources


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["ravdes"], {}, "Did you mean 'ravdess'"),
        (["zh-en-littleprince"], {}, "There are flores_audio, little_prince"),
        (["ravdess", "singing"], {}, "speech, song and all"),
        (["ravdess"], {"split": "train"}, "only test"),
        (["ravdess"], {"data_dir": "absent"}, "absent does not exist"),
        (["ravdess"], {"speech_dir": "."}, "no speech_dir"),
        (["flores_audio"], {}, "language pair"),
        (["flores_audio", "en-zh"], {"in_order": True}, "files of speech_dir"),
        (["flores_audio", "en-zh"], {"first_line": 2}, "0 or 1"),
        (["flores_audio", "en-zh_TW"], {}, "It has cmn_hans_cn"),
    ],
)
def test_bad_choices_are_refused_before_any_download(server, arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(*arguments, **options)
    assert server.asked == []
    assert list_datasets() == ["flores_audio", "little_prince", "ravdess"]
