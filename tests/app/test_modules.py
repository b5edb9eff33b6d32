"""Each module's page, through the server's own interface."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from app.visiting import ask, run_code, shown_error, shown_scores

from speechgauge import list_metrics
from speechgauge.app import limits, module_page
from speechgauge.app.choices import AUTO, CHOICES
from speechgauge.app.details import verdict_html
from speechgauge.app.examples import examples_for
from speechgauge.app.module_page import ModulePage
from speechgauge.app.serving import build_app
from speechgauge.app.snippets import python_snippet
from speechgauge.core.score import in_unit, written
from speechgauge.core.wording import format_score
from speechgauge.metrics.registry import parse_options, scorer_class
from support.samples import AUDIO, CLIPS

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")


def test_each_page_has_one_route(client):
    routes = client.view_api(return_format="dict")["named_endpoints"]
    assert set(routes) == {f"/{name}" for name in ("overview", *list_metrics())}


def test_the_keywords_box_serves_every_line_and_names_no_file(client, tmp_path):
    (tmp_path / "names.txt").write_text("rain\n")
    texts = {"predictions": "an stayed\nrain fell", "references": "ann stayed\nrain fell"}
    result, _, code = ask(client, "error_rate", **texts, lang="en", keywords="Ann, fell")
    assert shown_scores(result)["keyword_wer"].startswith("50")
    assert run_code(code)["keyword_wer"] == 0.5
    result, *_ = ask(client, "error_rate", **texts, lang="en", keywords=str(tmp_path / "names.txt"))
    assert "No reference holds any of the keywords" in result


@pytest.mark.parametrize("name", list_metrics())
@pytest.mark.slow
def test_every_example_scores_and_its_code_gives_the_same(
    client, owners_options, name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    examples = examples_for(scorer_class(name), CLIPS)
    assert len(examples) > 1
    # Modules share their examples, so one is enough for each slow model.
    slow = scorer_class(name).uses_model and "asr_model" not in scorer_class(name).own_options
    for example in [*examples.values()][: 1 if slow else None]:
        result, _, code = ask(client, name, **example)
        assert shown_error(result) == ""
        for box in {"audio", "reference_audio", "true_audio", "traces"} & example.keys():
            for file in example[box] if isinstance(example[box], list) else [example[box]]:
                shutil.copy(file, tmp_path)
        for file in example.get("segmentation", ()):
            shutil.copy(file, tmp_path)
        for option, value in owners_options.items():
            assert not (str(value).startswith("/") and str(value) in result + code)
            code = code.replace(f"path/to/{option}", str(value))
        computed = run_code(code)
        keys = [key for key in scorer_class(name).keys if key.name in computed and not key.count]
        # One pair has no other references to be compared with.
        keys = [key for key in keys if not (key.occasional and np.isnan(computed[key.name]))]
        assert keys
        scores = {key.name: written(key, in_unit(key, computed[key.name])) for key in keys}
        shown = shown_scores(result)
        assert shown.items() <= scores.items()
        # Of one item, such shares are told in words.
        assert {scores[key] for key in scores.keys() - shown} <= {"0.00%", "100.00%"}
        assert not re.search(r"NaN|column|\b[Ss]et \w", re.sub("<.*?>", " ", result))
        assert computed[f"{name}_signature"].replace("'", "&#x27;") in result
        assert "is better" in result or not any(k.better for k in keys if k.name in shown)


def test_a_visitors_choice_reaches_the_score_and_the_code(client):
    pair = {"predictions": '他说"兩個"\\', "references": "他说两个"}
    assert shown_scores(ask(client, "error_rate", **pair)[0])["cer"] == "0.00%"
    result, _, code = ask(client, "error_rate", **pair, normalize="none")
    assert shown_scores(result)["cer"] == "125.00%"
    assert format_score(run_code(code)["cer"]) == "1.2500"


def test_the_owners_protocol_reaches_the_code():
    columns = {"predictions": '["gray"]', "references": '["grey"]'}
    options = {"protocol": "f5-tts", "lang": "en"}
    assert run_code(python_snippet(scorer_class("error_rate"), None, options, columns))["wer"] == 1
    assert "protocol" not in python_snippet(scorer_class("cjk_chrf"), None, options, columns)


def test_lines_are_items_or_else_one_items_alternatives(client):
    lines = "今天天气真好。\n我们去公园吧。\n"
    result, _, code = ask(client, "cjk_bleu", predictions=lines, references=lines)
    assert shown_scores(result) == {"bleu": "100.00"}
    assert "nrefs:1" in run_code(code)["cjk_bleu_signature"]
    result = ask(client, "cjk_bleu", predictions="我们去公园吧。\n", references=lines)[0]
    assert shown_scores(result) == {"bleu": "100.00"}
    assert "nrefs:2" in result
    result = ask(client, "cjk_bleu", predictions=lines, references="今天天气真好。")[0]
    assert "predictions has 2, references has 1" in shown_error(result)
    result = ask(client, "error_rate", predictions="a b\nc", references="a\nb c", lang="en")[0]
    assert shown_scores(result)["wer"] == "66.67%"
    assert result.count('class="sg-detail"') == 2


def test_every_choice_is_a_value_that_names_no_file_or_model():
    for name, values in CHOICES.items():
        assert not name.endswith(("_model", "_backend"))
        assert all(parse_options({name: value}) for value in values if value != AUTO)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("cjk_bleu", {}, "There is nothing to score yet."),
        ("utmos", {}, "The audio box is empty. Upload or record the speech to score."),
        ("cer_consistency", {"audio": AUDIO[0], "text": "the garden"}, "needs lang"),
        ("error_rate", {"predictions": "a", "references": "b", "lang": "Elvish!"}, "Elvish!"),
        ("cjk_chrf", {"predictions": "a" * (limits.CHARACTERS + 1)}, "over this demo's 20,000"),
        ("simul_latency", {"traces": AUDIO[0]}, "Upload a whole log"),
        (
            "utmos",
            {"audio": str(CLIPS / "manifest.tsv")},
            "In the audio box, manifest.tsv is not audio",
        ),
        ("mrr", {"predictions": "a\nb", "references": "a"}, "differ in length"),
        ("cjk_bleu", {"predictions": "好", "references": " \n"}, "The references box is empty."),
        ("mrr", {"references": "a"}, "The predictions box is empty."),
        ("cer_consistency", {"audio": AUDIO[0]}, "The text box is empty."),
        ("cjk_chrf", {"predictions": "a\nb", "references": " \nb"}, "Line 1 of the references box"),
        ("error_rate", {"predictions": "a", "references": "a\nb"}, "references has 2"),
        ("emotion2vec_sim", {"audio": AUDIO[0]}, "labels or reference_audio. Add one of them."),
        ("emotion2vec_sim", {"audio": AUDIO[0], "labels": "calm"}, "use one of"),
        ("comet", {"predictions": "a", "sources": "b"}, "needs references. Add them."),
    ],
)
def test_bad_input_gets_a_sentence(client, name, values, message):
    result, _, code = ask(client, name, **values)
    assert message in shown_error(result)
    assert not re.search(r"/tmp|column|NaN|\w=\w|--\w|Set ", shown_error(result))
    assert (shown_scores(result), code) == ({}, "")


def test_a_long_clip_is_refused(client, tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(8000 * (limits.CLIP_SECONDS + 1)), 8000)
    result = ask(client, "duration_ratio", audio=tmp_path / "long.flac", reference_audio=AUDIO[0])
    assert "long.flac is longer than this demo's limit of 5 minutes" in shown_error(result[0])


def test_text_that_names_a_file_on_the_server_is_only_text(client):
    for text in (AUDIO[0], AUDIO[0].replace("garden", "absent")):
        assert shown_scores(ask(client, "error_rate", predictions=text, references=text)[0])
        result = ask(client, "cjk_chrf", predictions=text, references=f"{text}\nother")[0]
        assert shown_scores(result) == {"chrf": "100.00"}


def test_a_log_gets_timelines_and_intervals(client, tmp_path):
    trace = {"prediction": "<b>x</b> y", "delays": [500, 1000], "source_length": 1000}
    (tmp_path / "run.log").write_text(f"{json.dumps(trace)}\r\n\r\n" * 10)
    result, pictures, _ = ask(client, "simul_latency", traces=tmp_path / "run.log")
    assert shown_scores(result)["al"] == "500 ms"
    assert "95%: 500 to " in result and "95%: 500 to 500" not in result
    assert pictures.count('wide"><svg') == pictures.count('narrow"><svg') == 3
    assert "<b>x" not in pictures


def test_lags_of_a_text_source_are_in_words(client, tmp_path):
    trace = {"prediction": "x y", "delays": [1, 2], "source_length": 2, "source": "a b"}
    (tmp_path / "run.log").write_text(json.dumps(trace))
    result = ask(client, "simul_latency", traces=tmp_path / "run.log")[0]
    assert shown_scores(result)["al"] == "1.00 source words"


def test_many_bad_traces_get_a_short_message_that_counts_from_1(client, tmp_path):
    (tmp_path / "run.log").write_text('{"a": 1}\n' * 60)
    lines = shown_error(ask(client, "simul_latency", traces=tmp_path / "run.log")[0]).split("\n")
    assert lines[1] == "  trace 1: traces at line 1 of run.log has no delays"
    assert lines[6:] == ["  and 55 more", "Mend or replace that, then press Score again."]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "Hallo"}, "takes one .yaml or .json file"),
        ({"a.yaml": "- {wav: talk, offset: 0, duration: 3}"}, "to the segmentation box"),
        ({"a.yaml": "- {wav: talk, offset: 0}"}, "a.yaml, segment 1, has no duration"),
        ({"a.yaml": "- {wav: talk, offset: 0, duration: 3}", "b": "x\ny"}, "but b has 2 sentences"),
        ({"a.yaml": "- {wav: ["}, "is not valid YAML"),
        ({"a.yaml": "- &a [x]\n- *a"}, "is no plain list. Mend that"),
        ({"a.json": "[" * 100}, "is no plain list"),
        ({"a.json": " " * (limits.SEGMENTATION_BYTES + 1)}, "over this demo's 2 MB"),
    ],
)
def test_a_bad_segmentation_gets_a_sentence(client, tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    log = examples_for(scorer_class("simul_latency"), CLIPS)["A whole talk"]["traces"]
    uploads = [tmp_path / name for name in files]
    result = ask(client, "simul_latency", traces=log, segmentation=uploads)[0]
    assert message in shown_error(result)
    assert re.search(r"(Mend|Give|Remove|add) [^.]*\.( Mend .*)?$", shown_error(result))
    assert "/tmp" not in result


@pytest.mark.parametrize(
    ("name", "values", "note"),
    [
        ("cjk_bleu", {"predictions": "a", "references": "a"}, "use cjk_chrf"),
        ("error_rate", {"predictions": "2", "references": "two", "lang": "und"}, "drop-down"),
        ("cjk_rouge", {"predictions": "é", "references": "é", "lang": "en"}, "drop-down"),
    ],
)
def test_a_note_advises_only_what_the_page_can_do(client, name, values, note):
    notes = " ".join(re.findall(r'"sg-note">(.*?)</p>', ask(client, name, **values)[0]))
    assert note in notes
    assert not re.search(r"column|NaN|\w=\w|\b[Ss]et ", notes)


def test_a_doubt_about_the_language_is_settled_in_the_drop_down(client):
    result = ask(client, "error_rate", predictions="2 cats", references="two cats")[0]
    assert "Choose the language in the lang drop-down" in shown_error(result)


def test_the_examples_of_faults_have_their_faults_named_with_times(client):
    examples = examples_for(scorer_class("audio_faults"), CLIPS)
    assert "Faults: none found." in ask(client, "audio_faults", **examples.pop("A good clip"))[0]
    for label, example in examples.items():
        verdict = re.search(r"Faults: (.*?)</p>", ask(client, "audio_faults", **example)[0])[1]
        assert re.fullmatch(rf"{label.lower()}( at \d.* s)?\.", verdict)


def test_events_are_told_with_their_times():
    laugh = {"event": "laughter", "start": 2.84, "end": 4.3}
    details = {"events": [[]], "times": [[]], "reference_events": [["laughter"]]}
    details["reference_times"] = [[laugh, {**laugh, "start": 6, "end": 7}]]
    told = verdict_html(SimpleNamespace(values={}), details)
    assert "Events in reference_audio: laughter at 2.8 to 4.3 s, 6.0 to 7.0 s." in told
    assert "Events in audio: none found." in told


def answer(name, options, *values):
    page = ModulePage(scorer_class(name), parse_options(options), CLIPS)
    build_app(name, {name: page.draw})
    defaults = [box.value for box in page._choices.components.values()]
    return page._answer(*values, *defaults)[0]


def test_a_log_cannot_name_speech_on_the_server(tmp_path):
    errors = set()
    for path in (AUDIO[0], AUDIO[0].replace("garden", "absent")):
        trace = {"prediction": path, "delays": [0], "durations": [3000], "source_length": 3000}
        (tmp_path / "run.log").write_text(json.dumps(trace))
        options = {"word_times": str(tmp_path), "lang": "en"}
        errors.add(shown_error(answer("simul_latency", options, str(tmp_path / "run.log"), "")))
    (error,) = errors
    assert "names speech that is not in the upload" in error


def test_a_missing_model_is_for_the_log_to_name(tmp_path, caplog):
    folder = str(tmp_path / "secret-model")
    result = answer("perplexity", {"perplexity_model": folder}, "A cat.")
    assert "perplexity was not scored. Its model could not be loaded" in shown_error(result)
    assert "secret-model" not in result
    assert folder in caplog.text


def test_a_fault_is_a_sentence_too(monkeypatch, caplog):
    monkeypatch.setattr(module_page, "score", lambda *_: Path("/secret/absent").read_text())
    result = answer("cjk_chrf", {}, "a", "b")
    assert "a fault in the app" in shown_error(result)
    assert "secret" not in result
    assert "/secret/absent" in caplog.text
