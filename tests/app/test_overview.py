import json
import shlex
import stat
import zipfile
from pathlib import Path

import pytest
from app.uploading import archive, ask, manifest, read_items
from app.visiting import shown_error, shown_scores

from speechgauge.app import limits, scoring
from speechgauge.app.downloads import write_downloads
from speechgauge.app.examples import example_archive, example_manifest
from speechgauge.core.corpus import Corpus
from speechgauge.engine.estimating import Reporting
from speechgauge.runs.run import Run
from support.samples import AUDIO, CLIPS, PROMPTS


def test_a_zip_gives_the_scores_of_the_command_shown(client, command, monkeypatch):
    metrics = ["cer_consistency", "duration_ratio"]
    result, downloads, shown = ask(client, [example_archive(CLIPS)], metrics, lang="en")
    assert "4 items in manifest.tsv" in result and "Nothing reads" not in result
    assert {"wer_consistency", "duration_ratio"} <= shown_scores(result).keys()
    monkeypatch.chdir(CLIPS)
    expected = command(*shlex.split(shown)[1:], "--json").scores
    assert json.loads(downloads["scores.json"].read_text())["scores"] == expected
    items = read_items(downloads)
    assert [item["id"] for item in items] == ["garden", "train", "letter", "window"]
    assert "garden" in items[0]["cer_consistency_transcript"]
    assert float(items[3]["wer_consistency"]) > float(items[0]["wer_consistency"])


def test_the_report_does_not_say_where_a_model_is_kept(client, owners_options):
    place = str(Path(owners_options["emotion_model"]).parent)
    assert Path(place).is_absolute()
    result, downloads, shown = ask(client, [example_archive(CLIPS)], ["emotion2vec_sim"])
    texts = [result, shown, *(file.read_text() for file in downloads.values())]
    assert len(texts) == 5 and not any(place in text for text in texts)


def test_the_columns_choose_the_modules(client):
    assert {"bleu", "chrf", "cer"} <= shown_scores(ask(client, [example_manifest()])[0]).keys()


def test_a_lang_column_is_followed_as_by_the_command(client, command, tmp_path):
    row = {"predictions": "東京大学入学試験", "references": "東京大学入学案内", "lang": "Japanese"}
    rows = manifest(tmp_path, row)
    scores = json.loads(ask(client, [rows], ["cjk_bleu"])[1]["scores.json"].read_text())["scores"]
    assert "|lang:ja|" in scores["cjk_bleu_signature"]
    assert scores == command("score", rows, "--metrics", "cjk_bleu", "--json").scores


def test_several_languages_are_scored_apart(client, command, tmp_path):
    row = {"predictions": "東京大学入学試験", "references": "東京大学入学案内", "lang": "ja"}
    english = {"predictions": "a red car", "references": "a blue car", "lang": "en"}
    rows = manifest(tmp_path, row, english, {**row, "lang": "zh"}, english)
    result, downloads, _ = ask(client, [rows], ["cjk_bleu", "error_rate"])
    assert "en: 2 items" in result and shown_scores(result)["wer"] == "33.33%"
    expected = command("score", rows, "--metrics", "cjk_bleu,error_rate", "--json")
    # A page's notes name no option.
    in_page_words = expected.out.replace("set effective_order=true, or use chrF", "use cjk_chrf")
    assert json.loads(downloads["scores.json"].read_text()) == json.loads(in_page_words)
    assert [bool(item["wer"]) for item in read_items(downloads)] == [False, True, False, True]
    assert [item["lang"] for item in read_items(downloads)] == ["ja", "en", "zh", "en"]


def test_downloaded_text_is_whole_and_never_a_formula(tmp_path):
    ids = ["\tx", "\rx", " =1", "a\rb"]
    run = Run(Corpus({"predictions": ids, "=own": ids}, ids), {}, Reporting())
    files = {path.name: path for path in write_downloads(run, tmp_path, tmp_path, {})}
    for column in ("id", "predictions", "'=own"):
        assert [item[column] for item in read_items(files)] == ["'\tx", "'\rx", "' =1", "a\rb"]


def test_loose_files_and_a_folder_in_a_zip_are_found(client, tmp_path):
    rows = manifest(tmp_path, {"audio": "garden.flac", "reference_audio": "train.flac"})
    loose = shown_scores(ask(client, [rows, *AUDIO[:2]], ["duration_ratio"])[0])
    members = {f"set/{Path(file).name}": Path(file).read_bytes() for file in [rows, *AUDIO[:2]]}
    zipped = archive(tmp_path, {**members, "__MACOSX/set/._items.jsonl": "junk"})
    assert loose
    assert shown_scores(ask(client, [zipped], ["duration_ratio"])[0]) == loose


def test_bad_items_are_named_or_skipped(client, tmp_path):
    good = {"id": "=1+1", "audio": "garden.flac", "reference_audio": "garden.flac"}
    files = [manifest(tmp_path, good, {**good, "id": "<i>b", "audio": "lost.wav"}), AUDIO[0]]
    result = ask(client, files, ["duration_ratio"])[0]
    assert "item <i>b: audio lost.wav is not in the upload" in shown_error(result)
    assert "<i>" not in result
    assert "tick the box “Skip bad items”" in shown_error(result)
    result, downloads, _ = ask(client, files, ["duration_ratio"], skip=True)
    assert shown_scores(result)["duration_ratio"] == "1.0000"
    assert "/tmp" not in result + downloads["scores.json"].read_text()
    items = [(item["id"], item["duration_ratio"]) for item in read_items(downloads)]
    assert items == [("'=1+1", "1.0"), ("<i>b", "")]
    assert "2 items in items.jsonl: 1 scored, 1 skipped<" in result
    assert [(item["audio"], item["skipped"]) for item in read_items(downloads)] == [
        ("garden.flac", ""),
        ("lost.wav", "duration_ratio: audio lost.wav is not in the upload"),
    ]


def test_several_systems_are_not_mixed(client, tmp_path):
    rows = ({"system": name, "references": "a b", "predictions": name} for name in "ab")
    table = manifest(tmp_path, *rows)
    result = ask(client, [table], ["error_rate"], lang="en")[0]
    assert "several systems: a, b. Name the one to score in the System box" in shown_error(result)
    assert not shown_scores(result)
    _, downloads, shown = ask(client, [table], ["error_rate"], lang="en", system="b")
    assert [(i["predictions"], i["row_in_file"]) for i in read_items(downloads)] == [("b", "2")]
    assert "--system b" in shown


def test_a_misspelt_header_is_pointed_out(client, tmp_path):
    rows = manifest(tmp_path, {"audio": "garden.flac", "refrence_audio": "garden.flac"})
    assert (
        "If it means reference_audio, rename it"
        in ask(client, [rows, AUDIO[0]], ["audio_faults"])[0]
    )
    error = shown_error(ask(client, [rows, AUDIO[0]], ["duration_ratio"])[0])
    assert "refrence_audio. Rename the headers" in error


@pytest.mark.parametrize("metrics", [[], ["duration_ratio"], ["emotion2vec_sim"], ["cjk_chrf"]])
@pytest.mark.parametrize(
    "row",
    [
        {"audio": "{}.flac", "reference_audio": "{}.flac"},
        {"audio": "../../../../..{}.flac", "references": "{}"},
        {"predictions": "{}.flac", "references": "{}.flac"},
        {"predictions": "{}", "references": "{}"},
        {"audio": {"path": "{}.flac"}, "reference_audio": {"path": "{}"}},
        {"id": "{}", "prompt_text": "a", "text": "b"},
        {"predictions": "{}.flac", "references": "a", "begin": 1, "stop": 2},
        {"audio": {"clip": "{}.flac", "start": 0, "end": 1}, "true_audio": "{}.flac"},
        {"predictions": "a", "references": "b", "true_audio": {"path": "{}.flac", "array": 1}},
    ],
)
def test_no_answer_depends_on_the_servers_files(client, tmp_path, row, metrics):
    secret = tmp_path / "a secret"
    rows = manifest(tmp_path, json.loads(json.dumps(row).replace("{}", str(secret))))
    without = ask(client, [rows], metrics, skip=True)[0]
    for path in (secret, secret.with_suffix(".flac")):
        path.write_bytes(Path(PROMPTS[0]).read_bytes())
    assert ask(client, [rows], metrics, skip=True)[0] == without
    assert shown_scores(without).get("duration_ratio", "undefined") == "undefined"
    assert "a fault in the app" not in without


def test_an_archive_cannot_reach_out(client, tmp_path):
    rows = "audio\treference_audio\na.flac\ta.flac\n"
    link = zipfile.ZipInfo("a.flac")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    for member, refusal in {link: "a link", f"../..{tmp_path}/out": "leads outside"}.items():
        result = ask(client, [archive(tmp_path, {"m.tsv": rows, member: AUDIO[0]})])[0]
        assert refusal in shown_error(result)
    assert not (tmp_path / "out").exists()


def test_limits_hold(client, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    result = ask(client, [archive(tmp_path, {"m.tsv": "x" * 20_000})])[0]
    assert "over the limit of 10,000 bytes" in shown_error(result)
    monkeypatch.setattr(scoring, "ITEMS", 1)
    assert "over this demo's limit of 1." in shown_error(ask(client, [example_manifest()])[0])


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.wav": ""}, "There is no table in the Manifest box"),
        ({"a.tsv": "", "b.csv": ""}, "several tables or texts in the Manifest box: a.tsv, b.csv"),
        ({"a.tsv": "colour\tsize\nred\t2\n"}, "a.tsv has no column to score"),
        ({"a.tsv": "sources\nred\n"}, "name a metric in the Modules drop-down"),
        ({"a.jsonl": '{"predictions": '}, "a.jsonl"),
    ],
)
def test_an_unusable_upload_gets_a_sentence(client, tmp_path, members, message):
    result, downloads, _ = ask(client, [archive(tmp_path, members)])
    assert message in shown_error(result)
    assert "/tmp" not in result
    assert "--" not in result
    assert downloads == {}
