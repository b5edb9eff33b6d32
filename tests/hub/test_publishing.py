import re

import pytest
from hub.stand_in import READ_TOKEN, TOKEN, running_hub
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError

from speechgauge import SpeechgaugeError, __version__, list_metrics
from speechgauge.hub import uploading
from speechgauge.hub.building import build_space
from speechgauge.hub.ownership import RECORD

TAG = f"v{__version__}"


def held(repository, revision="main"):
    return {path: content for path, content in repository.at(revision).items() if path != RECORD}


def writes(hub):
    return [
        path
        for method, path in hub.requests
        if method not in ("GET", "HEAD") and "create" not in path
    ]


def test_a_module_becomes_a_tagged_space(hub, command):
    finished = command("publish", "--org", "acme", "cer_consistency")
    assert finished.code == 0
    assert finished.out == f"{hub.url}/spaces/acme/cer_consistency: published as {TAG}\n"
    (space,) = hub.repositories.values()
    assert space.settings["sdk"] == "gradio"
    assert len(space.commits) == 2
    assert held(space, TAG) == {**space.commits[0], **build_space("cer_consistency", "acme")}


def test_publishing_twice_changes_nothing(hub, command):
    command("publish", "--org", "acme", "cer_consistency", "cjk_bleu")
    hub.requests.clear()
    finished = command("publish", "--org", "acme", "cer_consistency", "cjk_bleu")
    assert (finished.code, finished.out.count("unchanged")) == (0, 2)
    assert writes(hub) == []


def kinds(hub):
    return {repo.rpartition("/")[2]: space.sdk for repo, space in hub.repositories.items()}


def creations(hub):
    return hub.requests.count(("POST", "/api/repos/create"))


def test_a_free_account_gets_static_spaces_and_is_told_once(hub, command):
    hub.paid = False
    finished = command("publish", "--org", "acme", "mrr", "cjk_bleu", "overview")
    assert finished.code == 0
    assert finished.out.count(f"published as {TAG} (static)\n") == 3
    (note,) = [line for line in finished.err.splitlines() if line.startswith("note:")]
    assert re.match(r"note: .*HTTP 402.*PRO subscription.*will be static", note)
    assert kinds(hub) == dict.fromkeys(["mrr", "cjk_bleu", "speechgauge"], "static")
    space = hub.repositories["spaces/acme/mrr"]
    assert held(space, TAG) == {**space.commits[0], **build_space("mrr", "acme", "static")}
    assert creations(hub) == 4


@pytest.mark.parametrize("first", ["gradio", "static"])
@pytest.mark.parametrize("paid", [True, False])
def test_a_space_keeps_its_kind_whatever_the_plan_has_become(
    hub, command, monkeypatch, first, paid
):
    command("publish", "--org", "acme", "--sdk", first, "mrr")
    hub.paid = paid
    assert "unchanged" in command("publish", "--org", "acme", "mrr").out
    monkeypatch.setattr(uploading, "TAG", "v9.0.0")
    finished = command("publish", "--org", "acme", "mrr")
    assert (finished.code, finished.err) == (0, "")
    assert list(hub.repositories["spaces/acme/mrr"].tags) == [TAG, "v9.0.0"]
    assert (kinds(hub), creations(hub)) == ({"mrr": first}, 1)


def test_asking_for_gradio_never_falls_back_or_spoils_a_static_space(hub, command):
    hub.paid = False
    assert command("publish", "--org", "acme", "--sdk", "static", "mrr").err == ""
    for name in ("mrr", "cjk_bleu"):
        finished = command("publish", "--org", "acme", "--sdk", "gradio", name)
        assert finished.code == 1
        assert re.search(r"HTTP 402.*`--sdk static` is free", finished.err)
    assert kinds(hub) == {"mrr": "static"}


def test_a_402_for_another_reason_is_an_error(hub, command):
    hub.refuse["/commit/"] = 402
    finished = command("publish", "--org", "acme", "mrr")
    assert (finished.code, finished.out) == (1, "")
    assert "static" not in finished.err


def test_the_flag_converts_a_space_and_leaves_its_release(hub, command):
    command("publish", "--org", "acme", "--sdk", "static", "mrr")
    space = hub.repositories["spaces/acme/mrr"]
    released = held(space, TAG)
    for sdk, outcome in [("gradio", "converted"), ("gradio", "unchanged"), ("static", "converted")]:
        assert outcome in command("publish", "--org", "acme", "--sdk", sdk, "mrr").out
        assert held(space) == {**released, **build_space("mrr", "acme", sdk)}
    assert held(space, TAG) == released
    space.commits.append({**released, "README.md": released["README.md"] + b"My own words."})
    finished = command("publish", "--org", "acme", "--sdk", "gradio", "mrr")
    assert finished.code == 1
    assert "set `sdk: gradio` and `app_file: app.py`" in finished.err
    assert space.at("main")["README.md"].endswith(b"My own words.")


def test_the_days_limit_on_new_spaces_is_explained_and_the_next_run_finishes(hub, command):
    hub.spaces_a_day = 2
    stopped = command("publish", "--org", "acme")
    assert (stopped.code, stopped.out.count("published")) == (1, 2)
    assert re.search(r"HTTP 429.*retry this action in 1 day.*again later", stopped.err)
    # That header is about another limit, which has not been reached.
    assert "lifts" not in stopped.err
    hub.spaces_a_day = 100
    assert command("publish", "--org", "acme").out.count("unchanged") == 2
    assert list(kinds(hub)) == [*list_metrics(), "speechgauge"]


def test_a_spent_window_says_how_long_to_wait(hub, command):
    hub.limits["api"] = 1
    finished = command("publish", "--org", "acme", "mrr")
    assert finished.code == 1
    assert re.search(r"HTTP 429.*The limit lifts in (300|2\d\d) s", finished.err)


def test_the_hubs_own_client_understands_the_stand_ins_refusals(hub, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    api, gradio = uploading.connect(), {"repo_type": "space", "space_sdk": "gradio"}
    hub.paid = False
    with pytest.raises(HfHubHTTPError, match=r"(?s)402 Payment Required.*PRO subscription"):
        api.create_repo("acme/x", exist_ok=True, **gradio)
    api.create_repo("acme/x", repo_type="space", space_sdk="static")
    # The Space is still static, though this succeeds.
    api.create_repo("acme/x", exist_ok=True, **gradio)
    assert api.space_info("acme/x").sdk == "static"
    hub.limits["api"] = 2
    with pytest.raises(HfHubHTTPError, match=r"(?s)reached your 'api' rate limit.*0/2 .* 300s"):
        api.space_info("acme/x")


def test_a_release_is_never_changed(hub):
    api, files = uploading.connect(), build_space("cjk_bleu", "acme")
    uploading.publish_space(api, "acme/cjk_bleu", files)
    hub.requests.clear()
    with pytest.raises(SpeechgaugeError, match=r"differs in app\.py.*Raise .* version"):
        uploading.publish_space(api, "acme/cjk_bleu", {**files, "app.py": b"pass\n"})
    assert writes(hub) == []


def test_the_next_release_drops_only_its_own_old_files(hub, monkeypatch):
    api, files = uploading.connect(), build_space("cjk_bleu", "acme")
    uploading.publish_space(api, "acme/cjk_bleu", {**files, "old.py": b"1"})
    space = hub.repositories["spaces/acme/cjk_bleu"]
    owners = dict.fromkeys(["NOTES.md", "mine.py", "clips/mine.wav"], b"mine")
    space.commits.append({**space.at("main"), **owners})
    monkeypatch.setattr(uploading, "TAG", "v9.0.0")
    assert uploading.publish_space(api, "acme/cjk_bleu", files).outcome == "published as v9.0.0"
    assert held(space, "v9.0.0") == {**space.commits[0], **files, **owners}
    assert "old.py" in space.at(TAG)


def test_a_new_space_loses_the_hubs_template(hub, command):
    hub.template = {"README.md": b"A template"}
    assert command("publish", "--org", "acme", "mrr").code == 0
    assert b"# mrr" in hub.repositories["spaces/acme/mrr"].at(TAG)["README.md"]


@pytest.mark.parametrize("published_before", [False, True])
def test_the_owners_files_in_a_space_are_replaced_only_when_asked(
    hub, command, monkeypatch, published_before
):
    words = ("publish", "--org", "acme", "mrr")
    if published_before:
        command(*words, "--sdk", "static")
        command(*words, "--sdk", "gradio")
    else:
        uploading.connect().create_repo("acme/mrr", repo_type="space", space_sdk="gradio")
    space = hub.repositories["spaces/acme/mrr"]
    space.commits.append({**space.at("main"), "app.py": b"mine", "helper.py": b"mine"})
    monkeypatch.setattr(uploading, "TAG", "v9.0.0")
    hub.requests.clear()
    refused = command(*words)
    assert (refused.code, writes(hub)) == (2, [])
    assert re.search(r"writing: app\.py\. .*--overwrite", refused.err)
    assert command(*words, "--overwrite").code == 0
    assert held(space) == {**space.commits[0], **build_space("mrr", "acme"), "helper.py": b"mine"}


def test_a_run_that_stopped_before_the_tag_is_finished(hub, command):
    hub.refuse["/tag/"] = 403
    assert command("publish", "--org", "acme", "cjk_bleu").code == 1
    hub.refuse.clear()
    assert command("publish", "--org", "acme", "cjk_bleu").code == 0
    space = hub.repositories["spaces/acme/cjk_bleu"]
    assert (len(space.commits), list(space.tags)) == (2, [TAG])


def test_a_tag_that_would_hide_later_releases_is_refused(hub, command, monkeypatch):
    import evaluate

    monkeypatch.setattr(uploading, "__version__", evaluate.__version__)
    assert "would hide every later release" in command("publish", "--org", "a", "cjk_bleu").err
    assert hub.requests == []


def test_a_missing_token_is_explained(hub, command, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    finished = command("publish", "--org", "acme", "cjk_bleu")
    assert finished.code == 2
    assert "Set HF_TOKEN" in finished.err
    assert hub.requests == []


@pytest.mark.parametrize(
    ("token", "refuse", "advice"),
    [
        ("hf_wrong", {}, "The token is not valid"),
        (READ_TOKEN, {}, "Check that the token may write"),
        (TOKEN, {"/commit/": 403}, "(HTTP 403): Not today."),
        (TOKEN, {"/create": 429}, "again later"),
    ],
)
def test_a_refusal_is_explained(hub, command, monkeypatch, token, refuse, advice):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.refuse = refuse
    finished = command("publish", "--org", "acme", "cjk_bleu")
    assert finished.code == 1
    assert "error: The Hub refused acme/cjk_bleu" in finished.err
    assert advice in finished.err
    assert token not in finished.err
    assert not any(space.tags for space in hub.repositories.values())


def test_an_unreachable_hub_is_explained(hub, command, monkeypatch):
    with running_hub() as gone:
        monkeypatch.setenv("HF_ENDPOINT", gone.url)
    finished = command("publish", "--org", "acme", "cjk_bleu")
    assert finished.code == 1
    assert f"could not be uploaded to {gone.url}" in finished.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--org", "acme", "cjk_bleu", "cjk_blue"], "Did you mean 'cjk_bleu'?"),
        (["cjk_bleu"], "Give --org"),
        (["--org", "a/b", "cjk_bleu"], "cannot name a repository"),
        (["--org", "", "cjk_bleu"], "cannot name a repository"),
        (["--org", "acme", "--dataset", "x", "cjk_bleu"], "takes no names"),
        (["--org", "acme", "--dataset", "x", "--sdk", "static"], "or --sdk"),
        (["--org", "acme", "--sdk", "docker"], "invalid choice"),
    ],
)
def test_bad_arguments_upload_nothing(hub, command, words, message):
    finished = command("publish", *words)
    assert finished.code == 2
    assert message in finished.err
    assert hub.requests == []


def exported(tmp_path, front_matter):
    folder = tmp_path / "voices"
    (folder / "en").mkdir(parents=True)
    (folder / "README.md").write_bytes(f"{front_matter}# Voices\nlicense: mit\n".encode())
    (folder / "en/test-0.parquet").write_bytes(b"PAR1 first")
    (folder / "notes.txt").write_text("private")
    return folder


def test_a_data_set_is_uploaded_once_and_kept_in_step(hub, command, tmp_path):
    folder = exported(tmp_path, "---\r\nlicense: cc-by-4.0\r\n---\r\n")
    words = ("publish", "--org", "acme", "--dataset", folder, "--private")
    assert command(*words).out == f"{hub.url}/datasets/acme/voices: published\n"
    assert command(*words).out.endswith("unchanged\n")
    (folder / "en/test-0.parquet").rename(folder / "en/dev-0.parquet")
    assert command(*words).code == 0
    repository = hub.repositories["datasets/acme/voices"]
    assert repository.settings.get("visibility") == "private" or repository.settings["private"]
    assert len(repository.commits) == 3
    assert held(repository).keys() == {".gitattributes", "README.md", "en/dev-0.parquet"}
    assert repository.at("main")["en/dev-0.parquet"] == b"PAR1 first"


def test_a_data_set_leaves_the_owners_files_and_never_mixes_with_them(hub, command, tmp_path):
    folder = exported(tmp_path, "---\nlicense: mit\n---\n")
    words = ("publish", "--org", "acme", "--dataset", folder)
    uploading.connect().create_repo("acme/voices", repo_type="dataset")
    repository = hub.repositories["datasets/acme/voices"]
    repository.commits.append({"README.md": b"mine", "en/train-0.parquet": b"mine"})
    assert "--overwrite" in command(*words).err
    assert command(*words, "--overwrite").code == 0
    assert held(repository).keys() == {"README.md", "en/train-0.parquet", "en/test-0.parquet"}

    repository.commits.append({**repository.at("main"), "en/test-1.parquet": b"mine"})
    refused = command(*words, "--overwrite")
    assert (refused.code, len(repository.commits)) == (2, 4)
    assert "rows of the same split: en/test-1.parquet" in refused.err


@pytest.mark.parametrize(
    "stated", [None, "a: b", "license:", "license: Unknown", "license: [unknown]", "license: []"]
)
def test_a_data_set_without_a_licence_needs_consent(hub, command, tmp_path, stated):
    folder = exported(tmp_path, f"---\n{stated}\n---\n" if stated else "")
    refused = command("publish", "--org", "acme", "--dataset", folder)
    assert refused.code == 2
    assert "states no licence" in refused.err
    assert hub.requests == []
    assert command("publish", "--org", "acme", "--dataset", folder, "--allow-unlicensed").code == 0


def test_a_folder_that_is_no_export_is_refused(hub, command, tmp_path):
    finished = command("publish", "--org", "acme", "--dataset", tmp_path)
    assert finished.code == 2
    assert "not an exported data set" in finished.err
