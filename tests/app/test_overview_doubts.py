"""Uploads that could give an item the wrong clip, the wrong text or the wrong place."""

import json
import re
import unicodedata
from pathlib import Path

import pytest
from app.uploading import Direct, archive, ask, manifest, read_items, read_scores, written
from app.visiting import shown_error

from speechgauge.app.worst_items import _playable
from speechgauge.cli.app import app_of
from speechgauge.core.corpus import FileName
from support.samples import AUDIO

CLIP, OTHER = (Path(file).read_bytes() for file in AUDIO[:2])
TRACE = {"prediction": "a b", "reference": "a b", "source_length": 2000}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("gradio")))
        return Direct(app_of(["overview"], {}))


def headings(result):
    return re.findall(r'class="sg-item"><h4>(.*?)</h4>', result)


def test_a_clip_from_a_folder_of_another_name_is_refused(client, tmp_path):
    rows = manifest(tmp_path, {"audio": "/exp/sysB/0.flac"})
    result = ask(client, [rows, archive(tmp_path, {"sysA/0.flac": CLIP})], ["audio_faults"])[0]
    assert "/exp/sysB/0.flac is in the upload only by its name, as sysA/0.flac" in result
    assert "another system" in shown_error(result) and "scored" not in result
    result = ask(client, [rows, archive(tmp_path, {"sysB/0.flac": CLIP})], ["audio_faults"])[0]
    assert "only by its name" not in result and not shown_error(result)


@pytest.mark.parametrize("member", ["sysA/0.flac", "0.flac", "sysB/0.flac"])
def test_one_system_of_several_gets_no_clips_but_its_own(member, client, tmp_path):
    rows = manifest(tmp_path, *({"system": n, "audio": f"/exp/sys{n}/0.flac"} for n in "AB"))
    files = [rows, archive(tmp_path, {member: CLIP})]
    error = shown_error(ask(client, files, ["audio_faults"], system="B")[0]) or ""
    assert ("another system" in error) == (member != "sysB/0.flac")


@pytest.mark.parametrize("in_order", [False, True])
def test_a_lists_prompts_are_found_by_name_in_their_own_box(in_order, client, command, tmp_path):
    meta = written(tmp_path, "meta.lst", "u1|Hi.|gone/zoe.flac|One.\nu2|Hi.|gone/ann.flac|Two.\n")
    clips = {"out/u1.flac": CLIP, "out/u2.flac": OTHER, "p/zoe.flac": CLIP, "p/ann.flac": OTHER}
    files = [written(tmp_path, *clip) for clip in clips.items()]
    boxes = {"audio": files[:2], "reference_audio": files[2:], "in_order": in_order}
    items = read_items(ask(client, [meta], ["duration_ratio"], **boxes)[1])
    assert [item["duration_ratio"] for item in items] == ["1.0", "1.0"]
    folders = "--audio", tmp_path / "out", "--reference-audio", tmp_path / "p"
    scores = command("score", meta, *folders, "--metrics=duration_ratio", "--json").scores
    assert scores["duration_within_20"] == scores["duration_ratio"] == 1


def test_names_from_a_mac_match(client, tmp_path):
    rows = manifest(tmp_path, {"audio": "/d/한글/소리.flac"})
    clips = archive(tmp_path, {unicodedata.normalize("NFD", "한글/소리.flac"): CLIP})
    result = ask(client, [rows, clips], ["audio_faults"])[0]
    assert "1 scored" in result and "only by its name" not in result


def test_zipped_texts_score_as_the_loose_ones(client, tmp_path):
    texts = {"hyp.txt": "a b\nc d\n", "ref1.txt": "a b\nc x\n", "ref2.txt": "a y\nc d\n"}
    hyp, *refs = (written(tmp_path, *text) for text in texts.items())
    loose = ask(client, metrics=["cjk_chrf"], predictions=[hyp], references=refs)[1]
    zipped = {
        "predictions": [archive(tmp_path, {"sys/test.txt": texts.pop("hyp.txt")}, "hyp.zip")],
        "references": [archive(tmp_path, texts, "refs.zip")],
    }
    result, downloads, _ = ask(client, metrics=["cjk_chrf"], **zipped)
    assert "2 items" in result and read_scores(downloads) == read_scores(loose)


def test_the_worst_item_has_the_line_that_an_editor_shows_and_is_not_blank(client, tmp_path):
    hyp = written(tmp_path, "hyp.txt", "mine\na b\n\nc x\n")
    ref = written(tmp_path, "ref.txt", "gold\na b\n\nc d\n")
    boxes = {"predictions": [hyp], "references": [ref]}
    columns = "predictions=mine\nreferences=gold"
    assert headings(ask(client, metrics=["cjk_chrf"], column=columns, **boxes)[0]) == ["line 4"]


def test_a_slow_trace_has_its_line_and_a_timeline(client, tmp_path):
    traces = [{**TRACE, "index": n, "delays": [start, 2000]} for n, start in enumerate((100, 900))]
    log = written(tmp_path, "instances.log", "\n\n".join(map(json.dumps, traces)))
    result = ask(client, metrics=["simul_latency"], traces=[log])[0]
    assert "line 3" in headings(result)[0]
    assert "<summary>Timeline</summary><img" in result and "amber" not in result


def test_only_an_items_own_stretch_plays(tmp_path):
    cell = {"path": FileName(AUDIO[0]), "start": 0.5, "end": 1.0}
    assert _playable(cell, tmp_path).items() >= {"start": 0.5, "end": 1.0}.items()


def test_an_error_names_what_an_archive_holds_for_another_box(client, tmp_path):
    talk = {**TRACE, "delays": [100, 90_000], "source_length": 90_000}
    upload = archive(tmp_path, {"instances.log": json.dumps(talk), "talks.yaml": "[]"})
    assert "talks.yaml" in shown_error(ask(client, [upload])[0])
