import pytest
from hub.stand_in import READ_TOKEN, TOKEN, running_hub

from speechgauge import SpeechgaugeError, __version__
from speechgauge.hub import uploading
from speechgauge.hub.building import build_space

TAG = f"v{__version__}"


def writes(hub):
    return [path for method, path in hub.requests if method != "GET" and "create" not in path]


def test_a_module_becomes_a_tagged_space(hub, command):
    finished = command("publish", "--org", "acme", "cer_consistency")
    assert finished.code == 0
    assert finished.out == f"{hub.url}/spaces/acme/cer_consistency: published as {TAG}\n"
    (space,) = hub.repositories.values()
    assert space.settings["sdk"] == "gradio"
    assert len(space.commits) == 2
    assert space.at(TAG) == {**space.commits[0], **build_space("cer_consistency", "acme")}


def test_publishing_twice_changes_nothing(hub, command):
    command("publish", "--org", "acme", "cer_consistency", "cjk_bleu")
    hub.requests.clear()
    finished = command("publish", "--org", "acme", "cer_consistency", "cjk_bleu")
    assert (finished.code, finished.out.count("unchanged")) == (0, 2)
    assert writes(hub) == []


def test_a_release_is_never_changed(hub):
    api, files = uploading.connect(), build_space("cjk_bleu", "acme")
    uploading.publish_space(api, "acme/cjk_bleu", files)
    hub.requests.clear()
    with pytest.raises(SpeechgaugeError, match=r"differs in core_errors\.py.*Raise .* version"):
        uploading.publish_space(api, "acme/cjk_bleu", {**files, "core_errors.py": b"pass\n"})
    assert writes(hub) == []


def test_the_next_release_drops_only_its_own_old_files(hub, monkeypatch):
    api, files = uploading.connect(), build_space("cjk_bleu", "acme")
    uploading.publish_space(api, "acme/cjk_bleu", {**files, "old.py": b"1", "demo/old.py": b"1"})
    space = hub.repositories["spaces/acme/cjk_bleu"]
    owners = {"NOTES.md": b"mine", "tools/mine.py": b"mine"}
    space.commits.append({**space.at("main"), **owners})
    monkeypatch.setattr(uploading, "TAG", "v9.0.0")
    assert uploading.publish_space(api, "acme/cjk_bleu", files)
    assert space.at("v9.0.0") == {**space.commits[0], **files, **owners}
    assert "old.py" in space.at(TAG)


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
    assert repository.at("main").keys() == {".gitattributes", "README.md", "en/dev-0.parquet"}
    assert repository.at("main")["en/dev-0.parquet"] == b"PAR1 first"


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
