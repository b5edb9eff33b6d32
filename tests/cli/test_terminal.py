"""What a person at a terminal reads."""

import json
import re
from pathlib import Path

import pytest

from speechgauge.core.signature import main_parts
from support.samples import ROOT

DEMO = ROOT / "src/speechgauge/demo"
pytestmark = pytest.mark.usefixtures("scratch_folder")


def row_names(output):
    return [line.split()[0] for line in output.split("\n\n")[0].splitlines()[1:] if line.strip()]


def write(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def texts(references, predictions):
    references, predictions = write("ref.txt", *references), write("hyp.txt", *predictions)
    return "score", "--references", references, "--predictions", predictions


def log_of(**fields):
    fields["source_length"] = 2000
    lines = (json.dumps({"index": n, "delays": [500 + n, 900, 2000], **fields}) for n in range(12))
    return "score", "--traces", write("instances.log", *lines), "--metrics", "simul_latency"


def test_a_plain_run_leads_with_the_scores_that_papers_quote(command):
    brief = command("score", DEMO / "translations.tsv")
    assert row_names(brief.out) == ["bleu", "chrf", "cer", "cer_reading"]
    assert "cer_hits" not in brief.out and "|" not in brief.out
    assert max(len(line.rstrip()) for line in brief.out.splitlines()) <= 100
    assert "Scored with lang:ja,zh, tok:ja-mecab-0.996-IPA,zh, normalize:standard-3." in brief.out
    assert "--full adds 4 more rows and the signatures." in brief.out
    assert brief.err.count("plain means over ja, zh") == 1


def test_the_rest_is_one_flag_away(command):
    full = command("score", DEMO / "translations.tsv", "--full", "--output", "run")
    scores = command("score", DEMO / "translations.tsv", "--json").scores
    assert {key for key in scores if not key.endswith(("_low", "_high", "_signature"))} == {
        *row_names(full.out)
    }
    assert full.out.count("|speechgauge:") == 6
    assert "--full" not in full.out + full.err
    assert command("merge", "run", "--full").out == full.out
    assert "cer_hits" not in command("merge", "run").out
    assert "speechgauge merge run --full" in command("score", "run", "--full").err


def test_a_table_has_its_signatures_in_the_file_or_on_request(command, tmp_path):
    command("score", DEMO / "translations.tsv", "--output", "run")
    brief = command("table", "run", "--output", "table.md")
    assert "|speechgauge:" not in brief.out and "--full adds the signatures." in brief.out
    assert "speechgauge:" in (tmp_path / "table.md").read_text(encoding="utf-8")
    assert "cjk_bleu|speechgauge:" in command("table", "run", "--full").out


def test_skipped_items_and_an_inexact_protocol_stay_in_view(command):
    words = texts(["good day", "", "so long"], ["good day", "well", "so"])
    done = command(*words, "--metrics=cjk_chrf", "--set", "on_error=skip")
    assert row_names(done.out) == ["chrf", "cjk_chrf_skipped"]
    words = texts(["你好世界"], ["你好"])
    assert "protocol:seed-tts~opencc" in command(*words, "--protocol=seed-tts", "--lang=zh").out


def test_a_protocol_is_named_once():
    signatures = ["a|speechgauge:1|protocol:p~mark|modified:x", "b|speechgauge:1|protocol:p"]
    assert main_parts(signatures) == ["protocol:p~mark (modified)"]


def test_a_note_comes_with_its_score(command):
    words = log_of(prediction="ein kleiner Test", reference="ein Test")
    # In half the traces, computation takes every word past the source's end.
    traces = [json.loads(line) for line in Path("instances.log").read_text().splitlines()]
    for trace in traces:
        trace["elapsed"] = [delay + 2000 * (trace["index"] % 2) + 1 for delay in trace["delays"]]
    write("instances.log", *map(json.dumps, traces))
    brief, full = command(*words), command(*words, "--full")
    assert row_names(brief.out) == ["yaal", "laal", "al", "start_offset"]
    assert "end_offset" in full.out
    assert "yaal_ca: defined for only 6" in full.err and not brief.err


def test_speech_output_leads_with_its_own_lags(command):
    done = command(*log_of(prediction="out.wav", durations=[300, 300, 300]))
    assert row_names(done.out) == ["start_offset", "end_offset", "atd"]


def bad_bytes():
    Path("ref.txt").write_bytes(b"\xef\xbb\xbfcaf\xe9 au lait\n")
    return "score", "--references", "ref.txt", "--predictions", write("hyp.txt", "a")


def workbook():
    import openpyxl

    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("other")):
        sheet.append(["predictions", "references"])
        sheet.append(["a", "a"])
    book.save("book.xlsx")
    return "score", "book.xlsx"


def repeated_ids():
    rows = ["id\tseed\tpredictions\treferences", "a\t1\tx\tx", "a\t1\ty\tx"]
    return "score", write("rows.tsv", *rows), "--lang=en"


def mixed_units():
    traces = [("one two three", "one two"), ("abc", "abc")]
    fields = {"delays": [500, 900, 2000], "source_length": 2000}
    lines = [json.dumps({**fields, "prediction": p, "reference": r}) for p, r in traces]
    return "score", "--traces", write("instances.log", *lines), "--metrics=simul_latency"


@pytest.mark.parametrize(
    ("make", "flag"),
    [
        (bad_bytes, ["--encoding", "cp1252"]),
        (workbook, ["--sheet=third"]),
        (repeated_ids, ["--takes", "seed"]),
        (mixed_units, ["--set", "on_error=skip"]),
        (lambda: texts(["a b (s_1)"], ["a b (s_1)"]), ["--nist-format", "trn"]),
        (lambda: texts(*[["Speaker 1: a", "Speaker 1: b", "Speaker 2: c"]] * 2), ["--in-order"]),
    ],
)
def test_a_flag_that_was_given_is_not_advised(command, make, flag):
    words = make()
    advised = flag[1] if flag[0] == "--set" else re.match(r"[a-z-]+", flag[0])[0]
    assert advised in command(*words).err
    again = command(*words, *flag).err
    assert again and advised not in again
