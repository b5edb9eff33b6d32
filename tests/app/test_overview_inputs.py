"""The overview reads what the command reads, says why, and reaches nothing but the upload."""

import ast
import gzip
import json
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
from app.uploading import Direct, archive, ask, manifest, read_items, read_scores, written
from app.visiting import shown_error, shown_scores

from speechgauge.app import limits
from speechgauge.app.overview_boxes import FILES, SETTINGS, with_boxes
from speechgauge.cli.app import app_of
from speechgauge.inputs.sources import INPUT_SETTINGS
from support.samples import AUDIO, PROMPTS, ROOT

HYP, REF = "the cat sat\na dog barked loudly\n", "the cat sat down\na dog barked\n"
CLIP, OTHER, PROMPT = (Path(file).read_bytes() for file in (*AUDIO[:2], PROMPTS[0]))
META = "u1|Hi.|prompt-wavs/p.flac|One.\nu2|Hi.|prompt-wavs/p.flac|Two.\n"
SEGMENTS = "- {wav: t.wav, offset: 0, duration: 2}\n- {wav: t.wav, offset: 2, duration: 2}\n"
TALK = {
    "index": 0,
    "source": ["t.wav"],
    "prediction": "the cat sat a dog barked",
    "delays": [1000, 1500, 2000, 3000, 3500, 4000],
    "source_length": 4000,
}


def turns(*said):
    fields = ("speaker", "start_time", "end_time", "words")
    return json.dumps([{"session_id": "m", **dict(zip(fields, o, strict=True))} for o in said])


def rttm(*said):
    return "".join(f"SPEAKER m 1 {at} {long} <NA> <NA> {who} <NA> <NA>\n" for who, at, long in said)


def srt(*texts):
    return "".join(
        f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{text}\n\n" for n, text in enumerate(texts, 1)
    )


def stream_log():
    steps = [(2, ["the", "cat", "sat"]), (4, ["a", "dog", "barked"])]
    lines = [{"id": 0, "metadata": {"wav_name": "t.wav"}}] + [
        {
            "id": 0,
            "total_audio_processed": seconds,
            "computation_time": 0.1,
            "generated_tokens": words,
            "deleted_tokens": [],
        }
        for seconds, words in steps
    ]
    return "".join(json.dumps(line) + "\n" for line in lines)


# The files of each box, the modules, and the command that a user would type for them.
CASES = {
    "lines": (
        {"predictions": {"hyp.txt": HYP}, "references": {"ref.txt": REF}},
        "--predictions hyp.txt --references ref.txt",
    ),
    "alternatives": (
        {"predictions": {"hyp.txt": HYP}, "references": {"a.txt": REF, "b.txt": HYP}},
        "--predictions hyp.txt --references a.txt --references b.txt",
    ),
    "two tables": (
        {
            "predictions": {"h/t.tsv": "id\ttext\nu2\ta dog\nu1\tthe cat\n"},
            "references": {"r/t.tsv": "id\ttext\nu1\tthe cat sat\nu2\ta dog\n"},
        },
        "--predictions h/t.tsv --references r/t.tsv",
    ),
    "folders of texts": (
        {
            "predictions": {"h/a.txt": "the cat", "h/b.txt": "a dog"},
            "references": {"r/a.txt": "the cat sat", "r/b.txt": "a dog"},
        },
        "--predictions h --references r",
    ),
    "keywords": (
        {
            "predictions": {"hyp.txt": HYP},
            "references": {"ref.txt": REF},
            "keywords": {"names.txt": "down\ndog\n"},
        },
        "--predictions hyp.txt --references ref.txt --keywords names.txt",
    ),
    "meta.lst": (
        {
            "manifest": {"meta.lst": META, "prompt-wavs/p.flac": PROMPT},
            "audio": {"out/u1.flac": CLIP, "out/u2.flac": OTHER},
        },
        "meta.lst --audio out --metrics duration_ratio",
    ),
    "folders of speech": (
        {
            "audio": {"out/a.flac": CLIP, "out/b.flac": OTHER},
            "reference_audio": {"src/a.flac": PROMPT, "src/b.flac": CLIP},
            "true_audio": {"gt/a.flac": CLIP, "gt/b.flac": OTHER},
        },
        "--audio out --reference-audio src --true-audio gt --metrics duration_ratio,stoi",
    ),
    "stretches": (
        {
            "manifest": {
                "nemo.json": '{"audio_filepath": "a.flac", "offset": 0, "duration": 1}\n'
                '{"audio_filepath": "a.flac", "offset": 1, "duration": 1}\n',
                "a.flac": CLIP,
            }
        },
        "nemo.json --metrics audio_faults",
    ),
    "kaldi": (
        {"manifest": {"wav.scp": "u1 a.flac\n", "utt2spk": "u1 ann\n", "a.flac": CLIP}},
        ". --metrics audio_faults",
    ),
    "a log of speech": (
        {
            "traces": {
                "instances.log": json.dumps(
                    {**TALK, "prediction": "/old/0.flac", "delays": [900], "durations": [2368]}
                ),
                "0.flac": CLIP,
            }
        },
        "--traces instances.log --metrics simul_latency",
    ),
    "seglst": (
        {
            "predictions": {"h.json": turns(("x", 0, 1, "hello there"), ("x", 1, 2, "good day"))},
            "references": {"r.json": turns(("A", 0, 1, "hello there"), ("B", 1, 2, "good day"))},
        },
        "--predictions h.json --references r.json",
    ),
    "stm": (
        {
            "predictions": {"h.stm": "m 1 x 0 1 hello there\nm 1 y 1 2 good night\n"},
            "references": {"r.stm": "m 1 A 0 1 hello there\nm 1 B 1 2 good day\n"},
        },
        "--predictions h.stm --references r.stm",
    ),
    "an hour of rttm": (
        {
            "predictions": {"h.rttm": rttm(*((f"s{n % 3}", 4 * n, 3) for n in range(900)))},
            "references": {"r.rttm": rttm(*((f"S{n % 4}", 4 * n, 3.5) for n in range(900)))},
        },
        "--predictions h.rttm --references r.rttm",
    ),
    "trn": (
        {
            "predictions": {"h.trn": "the cat (s-1)\na dog (s-2)\n"},
            "references": {"r.trn": "the { cat / hat } sat (s-1)\na dog (s-2)\n"},
        },
        "--predictions h.trn --references r.trn",
    ),
    "subtitles": (
        {
            "predictions": {"h.srt": srt("the cat", "sat a dog", "barked")},
            "references": {"r.srt": srt("the cat sat down", "a dog barked")},
        },
        "--predictions h.srt --references r.srt",
    ),
    "simuleval": (
        {
            "traces": {"instances.log": json.dumps(TALK)},
            "segmentation": {"segments.yaml": SEGMENTS},
            "references": {"ref.txt": REF},
        },
        "--traces instances.log --segmentation segments.yaml --references ref.txt",
    ),
    "simulstream": (
        {
            "manifest": {"metrics.jsonl": stream_log()},
            "segmentation": {"segments.yaml": SEGMENTS},
            "references": {"ref.txt": REF},
        },
        "--traces metrics.jsonl --segmentation segments.yaml --references ref.txt",
    ),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("gradio")))
        return Direct(app_of(["overview"], {}))


def on_disk(folder, boxes):
    return {box: [written(folder, *file) for file in own.items()] for box, own in boxes.items()}


def assert_no_server_path(result, downloads):
    texts = [result, *(file.read_text(errors="replace") for file in downloads.values())]
    assert not any("speechgauge-upload" in text or "speechgauge upload" in text for text in texts)


@pytest.mark.parametrize("case", CASES)
def test_the_page_gives_the_commands_scores(case, client, command, tmp_path, monkeypatch):
    boxes, typed = CASES[case]
    files = on_disk(tmp_path / "own", boxes)
    metrics = typed.partition("--metrics ")[2]
    result, downloads, shown = ask(
        client, metrics=filter(None, metrics.split(",")), lang="en", **files
    )
    assert not shown_error(result)
    assert "The worst items" in result and "Nothing reads" not in result
    assert_no_server_path(result, downloads)
    monkeypatch.chdir(tmp_path / "own")
    expected = command("score", *typed.split(), "--lang", "en", "--json").scores
    assert read_scores(downloads) == expected
    # The command that is shown runs where the files are laid out as it says.
    (tmp_path / "shown").mkdir()
    monkeypatch.chdir(tmp_path / "shown")
    for box, own in files.items():
        folder = Path(box if f"# {box} is a folder" in shown else ".")
        folder.mkdir(exist_ok=True)
        for file in own:
            place = Path("prompt-wavs") if file.parent.name == "prompt-wavs" else folder
            place.mkdir(exist_ok=True)
            shutil.copy(file, place)
    assert command(*shlex.split(shown, comments=True)[1:], "--json").scores == expected


def test_a_zipped_folder_of_clips_scores_as_the_loose_ones(client, tmp_path):
    boxes = CASES["meta.lst"][0]
    loose = ask(client, metrics=["duration_ratio"], **on_disk(tmp_path, boxes))[1]
    zipped = {box: [archive(tmp_path, own, f"{box}.zip")] for box, own in boxes.items()}
    _, downloads, shown = ask(client, metrics=["duration_ratio"], **zipped)
    assert read_scores(downloads) == read_scores(loose)
    assert "meta.lst --audio audio/out " in shown


def test_a_workbook_keeps_its_texts_columns_and_row_numbers(client, command, tmp_path):
    book = openpyxl.Workbook()
    rows = [["Results"], [], ["id", "hyp", "ref", "room", "wer"], ["a", "-no", "yes", "@hall", "x"]]
    for row in [*rows, [], ["b", "a dog", "a dog", "lab", "y"]]:
        book.active.append(row)
    book.create_sheet("old").append(["hyp", "ref"])
    book.save(file := tmp_path / "book.xlsx")
    error = shown_error(ask(client, [file], lang="en")[0])
    assert "Name the one to read in the Sheet box. Look under “How to read the files”" in error
    downloads = ask(client, [file], lang="en", sheet="Sheet")[1]
    expected = command("score", file, "--sheet", "Sheet", "--lang", "en", "--json").scores
    assert read_scores(downloads) == expected
    names = ("row_in_file", "predictions", "references", "room", "wer_given", "wer")
    assert [[item[name] for name in names] for item in read_items(downloads)] == [
        ["4", "'-no", "yes", "'@hall", "x", "1.0"],
        ["6", "a dog", "a dog", "lab", "y", "0.0"],
    ]


def test_row_numbers_follow_the_items_when_files_are_paired_by_id(client, tmp_path):
    hyp = written(tmp_path, "hyp.txt", "utt_01 a cat\n\nutt_03 a cow\n")
    ref = written(tmp_path, "ref.tsv", "id\ttext\nutt_03\ta cow\nutt_02\ta dog\nutt_01\ta cat\n")
    downloads = ask(client, lang="en", skip=True, predictions=[hyp], references=[ref])[1]
    rows = {item["id"]: item["row_in_file"] for item in read_items(downloads)}
    assert rows == {"utt_01": "1", "utt_02": "", "utt_03": "3"}


@pytest.mark.parametrize("folder", ["/data/set/", "C:\\set\\", "~/set/", "../set/", "set/"])
def test_paths_of_another_machine_match_uploads_by_name(folder, client, command, tmp_path):
    def rows(start):
        return ({"audio_filepath": start + Path(f).name, "duration": 3} for f in AUDIO[:2])

    downloads = ask(client, [manifest(tmp_path, *rows(folder)), *AUDIO[:2]], ["audio_faults"])[1]
    own = manifest(tmp_path, *rows(f"{Path(AUDIO[0]).parent}/"))
    expected = command("score", own, "--metrics", "audio_faults", "--json").scores
    assert read_scores(downloads) == expected
    assert [item["audio"] for item in read_items(downloads)] == ["garden.flac", "train.flac"]


@pytest.mark.parametrize(
    ("paths", "members", "message"),
    [
        ([("/out/a.flac", "/gt/a.flac")], ["a.flac"], "could both be the uploaded a.flac"),
        ([("a.flac", "gt/a.flac")], ["a.flac"], "could both be the uploaded a.flac"),
        ([("/x/a.flac", "/x/a.flac")], ["out/a.flac", "gt/a.flac"], "any of gt/a.flac, out/a.flac"),
        (
            [("/new/a.flac",) * 2, ("/new/b.flac",) * 2],
            ["new/a.flac", "old/b.flac"],
            "found as old/b.flac, apart from",
        ),
    ],
)
def test_a_name_that_is_in_doubt_is_refused(paths, members, message, client, tmp_path):
    rows = manifest(tmp_path, *({"audio": a, "reference_audio": b} for a, b in paths))
    clips = archive(tmp_path, dict.fromkeys(members, CLIP))
    assert message in shown_error(ask(client, [rows, clips], ["duration_ratio"], skip=True)[0])


def test_a_folders_name_tells_namesakes_apart_and_another_box_is_not_searched(client, tmp_path):
    rows = manifest(tmp_path, {"audio": "/d/out/a.flac", "reference_audio": "/d/gt/a.flac"})
    clips = archive(tmp_path, {"gt/a.flac": PROMPT, "out/a.flac": CLIP})
    [item] = read_items(ask(client, [rows, clips], ["duration_ratio"])[1])
    assert (item["audio"], item["reference_audio"]) == ("out/a.flac", "gt/a.flac")
    rows = manifest(tmp_path, {"audio": "/d/garden.flac"})
    result = ask(client, [rows], ["duration_ratio"], reference_audio=AUDIO[:1])[0]
    assert "d/garden.flac is not in the upload" in shown_error(result)


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ({"manifest": {"hyp.txt": HYP, "ref.txt": REF}}, "in the box for what it holds"),
        (
            {"manifest": {"instances.log": json.dumps(TALK), "segments.yaml": SEGMENTS}},
            "instances.log, segments.yaml. Keep one there",
        ),
        ({"manifest": {"meta.lst": META}}, "each item's <id>.wav in the Audio box"),
        ({"predictions": {"a.tsv": HYP, "b.tsv": HYP}}, "2 files in the Predictions box"),
        (
            {"audio": {"a.flac": CLIP, "b.flac": CLIP, "text.txt": REF}},
            "audio/text.txt would not be read",
        ),
        ({"manifest": {"a.tsv": "hyp\tref\n"}}, "has no items. Mend that, and press Score again."),
        (
            {
                "predictions": {"h.rttm": rttm(*((f"s{n}", n, 1) for n in range(21)))},
                "references": {"r.rttm": rttm(("A", 0, 21))},
            },
            "has 21 speakers, over this demo's 20",
        ),
        ({"manifest": {"a.parquet": "PAR1"}}, "Upload its rows as JSON Lines or TSV"),
        (
            {"traces": {"i.log": json.dumps(TALK)}, "segmentation": {"s.yaml": SEGMENTS}},
            "With a segmentation, fill the References box",
        ),
        (
            {"traces": {"i.log": "{}"}, "segmentation": {"s.yaml": "a: &a [x]\nb: [*a, *a]"}},
            "s.yaml has aliases",
        ),
    ],
)
def test_an_upload_that_cannot_be_scored_gets_a_next_step(boxes, message, client, tmp_path):
    result, downloads, _ = ask(client, lang="en", **on_disk(tmp_path, boxes))
    assert message in shown_error(result)
    assert not downloads and "/tmp" not in result and "--" not in shown_error(result)


def test_files_that_are_not_used_are_named(client, tmp_path):
    members = {"manifest.tsv": "hyp\tref\na\ta\n", "old.tsv": "", "a.flac": CLIP}
    source = written(tmp_path, "src.txt", "Katze\n")
    result = ask(client, [archive(tmp_path, members)], ["cjk_chrf"], sources=[source])[0]
    assert "Nothing reads 2 uploaded files: a.flac, old.tsv." in result
    assert "None of these modules reads the Sources box" in result


def test_the_boxes_settle_what_the_flags_do(client, command, tmp_path):
    rows = "".join(f"u{n}\t{seed}\ta {seed}\ta b\n" for n in (1, 2) for seed in "bc")
    table = written(tmp_path, "t.tsv", f"id\tseed\tmine\ttheirs\n{rows}")
    columns = "predictions=mine\nreferences = theirs"
    result, downloads, shown = ask(client, [table], lang="en", column=columns, takes="seed")
    assert not shown_error(result)
    words = [table if word == "t.tsv" else word for word in shlex.split(shown)[1:]]
    assert read_scores(downloads) == command(*words, "--json").scores
    assert read_scores(downloads)["wer"] == 0.25
    assert {*INPUT_SETTINGS} - {*FILES, *SETTINGS} == {"nist_ids"}


def test_each_flag_that_a_reader_advises_has_a_box():
    files = (ROOT / "src/speechgauge/inputs").rglob("*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text())))
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    left = {flag for text in texts for flag in re.findall(r" --[a-z-]+", with_boxes(text))}
    # That is WhisperX's.
    assert left == {" --diarize"}
    assert with_boxes("Give --column id=1 --in-order, or give --set normalize=none.") == (
        "Put id=1 in the Columns box and tick the Pair in order box, or choose none in the "
        "normalize drop-down."
    )


def test_the_worst_items_come_first_with_their_errors(client, tmp_path):
    rows = [{"id": f"u{n}", "predictions": "a b c", "references": "a b c"} for n in range(30)]
    rows[7].update(predictions="a b x")
    rows[20].update(id="<b>", predictions="<img src=x> y z")
    result, downloads, _ = ask(client, [manifest(tmp_path, *rows)], ["error_rate"], lang="en")
    assert re.findall("<bdi>(.*?)</bdi> <small>line (\\d+)", result) == [
        ("&lt;b&gt;", "21"),
        ("u7", "8"),
    ]
    assert re.search(r">c</del><ins[^>]*>x</ins>", result)
    assert "&lt;img src=x&gt; y z" in result and "<img" not in result
    assert '"id":"u29"' in downloads["report.html"].read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"audio": {"wav.scp": "u1 {}\n"}},
        {"audio": {"clips.txt": "{}\n"}},
        {"predictions": {"h.txt": "{}\n"}, "references": {"r.txt": "{}\n"}},
        {"manifest": {"wav.scp": "u1 {}\n", "text": "u1 a\n"}},
        {"manifest": {"meta.lst": "u1|a|{}|b|{}\n"}, "audio": {"u1.flac": CLIP}},
        {
            "traces": {
                "instances.log": '{"prediction": "{}", "delays": [1], "durations": [900], '
                '"source_length": 900, "reference": "a"}'
            }
        },
    ],
)
def test_no_box_tells_what_the_server_holds(files, client, tmp_path):
    secret = tmp_path / "secret.flac"

    def filled(content):
        return content.replace("{}", str(secret)) if isinstance(content, str) else content

    def answer():
        result, downloads, _ = ask(client, metrics=metrics, lang="en", skip=True, **boxes)
        assert_no_server_path(result, downloads)
        return result, {name: file.read_bytes() for name, file in downloads.items()}

    named = {box: {n: filled(c) for n, c in own.items()} for box, own in files.items()}
    boxes = on_disk(tmp_path / "own", named)
    metrics = [] if files.keys() & {"traces", "references"} else ["audio_faults"]
    without = answer()
    secret.write_bytes(PROMPT)
    assert answer() == without
    assert "a fault in the app" not in without[0]


def test_a_clip_is_never_scored_as_its_path(client, tmp_path):
    rows = [{"predictions": name, "references": "a b"} for name in ("garden.flac", "lost.flac")]
    files = [manifest(tmp_path, *rows), AUDIO[0]]
    result, downloads, _ = ask(client, files, ["error_rate"], lang="en", skip=True)
    assert "0 scored, 2 skipped" in result
    assert_no_server_path(result, downloads)


def test_small_files_that_grow_are_refused(client, tmp_path, monkeypatch):
    def refusal(file):
        return shown_error(ask(client, [file])[0])

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    book.save(file := tmp_path / "far.xlsx")
    assert "limit of 1,000,000 cells" in refusal(file)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr("xl/more.xml", bytes(limits.WORKBOOK_BYTES))
    assert "far.xlsx unpacks to over this demo's limit of 20 MB" in refusal(file)
    header = "\t".join(["hyp", "ref", *(f"c{n}" for n in range(2000))])
    assert "1,000,000 cells" in refusal(written(tmp_path, "t.tsv", header + "\na\tb" * 1000))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    packed = written(tmp_path, "t.jsonl.gz", gzip.compress(bytes(20_000)))
    assert "Unpacked, the files are over this demo's limit" in refusal(packed)


def test_long_documents_are_refused_before_they_are_aligned(client, tmp_path):
    hyp = written(tmp_path, "hyp.txt", "word " * (limits.SEGMENTATION_BYTES // 4))
    result = ask(client, predictions=[hyp], references=[hyp], resegment=True)[0]
    assert "The text in the Predictions box is over this demo's 2 MB" in shown_error(result)
    assert not shown_scores(result)
