from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from speechgauge import SpeechgaugeError, SpeechgaugeWarning
from speechgauge.data import ravdess
from speechgauge.data.fetching import Source, fetch_archive, place
from speechgauge.data.loading import load_dataset
from speechgauge.inputs.archives import extract
from support.archives import zip_of

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

SPEECH, PRINCE = "Audio_Speech_Actors_01-24.zip", "zh-en-littleprince.zip"


def kept(cache):
    return [path.name for path in cache.glob("datasets/*") if path.suffix != ".lock"]


def test_a_download_shows_progress_and_the_licence_and_happens_once(server, capsys):
    with pytest.warns(SpeechgaugeWarning, match="not for commercial use"):
        assert len(load_dataset("ravdess", "speech")) == 2
    assert "100%" in capsys.readouterr().err
    assert load_dataset("ravdess", "speech").info.license == "cc-by-nc-sa-4.0"
    assert server.asked == [SPEECH]


def test_a_broken_download_leaves_nothing_and_can_be_tried_again(server, fresh_cache):
    server.breaks_off = True
    with pytest.raises(SpeechgaugeError, match=r"connection closed.*data_dir"):
        load_dataset("little_prince")
    assert kept(fresh_cache) == []
    server.breaks_off = False
    assert len(load_dataset("little_prince")) == 2


@pytest.mark.parametrize(
    ("arguments", "file", "content", "cause"),
    [
        (("ravdess", "speech"), SPEECH, zip_of({"a": b""}), "checksum md5:"),
        (("little_prince",), PRINCE, b"<html>Sign in</html>", "not a whole zip"),
        (("little_prince",), PRINCE, zip_of({"../out": b""}), "outside its folder"),
        (("little_prince",), PRINCE, None, "404"),
        (("flores_audio", "en-zh"), "en_us/test.tsv", b"<html>", "not a row of FLEURS"),
    ],
    ids=["checksum", "web page", "escape", "absent", "web page for an index"],
)
def test_a_wrong_file_is_not_kept(server, fresh_cache, arguments, file, content, cause):
    (name,) = (name for name in server.files if name.endswith(file))
    del server.files[name]
    if content is not None:
        server.files[name] = content
    with pytest.raises(SpeechgaugeError, match=cause):
        load_dataset(*arguments)
    assert kept(fresh_cache) == []


def test_what_a_killed_download_left_is_cleared(fresh_cache):
    target = place(ravdess.SOURCES["song"], None)
    target.with_name(f".{target.name}.1234.tmp").mkdir(parents=True)
    assert len(load_dataset("ravdess", "song")) == 1
    assert kept(fresh_cache) == [target.name]


def test_callers_at_once_share_one_download(server):
    with ThreadPoolExecutor(3) as pool:
        folders = set(pool.map(fetch_archive, [ravdess.SOURCES["speech"]] * 3, [None] * 3))
    assert (len(folders), server.asked) == (1, [SPEECH])


def test_offline_uses_only_the_cache(server, monkeypatch):
    load_dataset("ravdess", "speech")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert len(load_dataset("ravdess", "speech")) == 2
    with pytest.raises(SpeechgaugeError, match="HF_HUB_OFFLINE"):
        load_dataset("ravdess", "song")
    assert server.asked == [SPEECH]


def test_a_local_archive_is_read_again_when_it_changes(server, copies):
    mine = (copies / SPEECH).rename(copies / "mine.zip")
    assert len(load_dataset("ravdess", data_dir=mine)) == 2
    mine.write_bytes(zip_of({"03-01-01-01-01-01-01.wav": b""}))
    assert len(load_dataset("ravdess", data_dir=mine)) == 1
    assert server.asked == []


@pytest.mark.parametrize("given", [SPEECH, "."])
def test_an_archive_with_the_published_name_must_be_the_published_one(copies, given):
    (copies / SPEECH).write_bytes(zip_of({"03-01-01-01-01-01-01.wav": b""}))
    with pytest.raises(SpeechgaugeError, match=r"is not the published .*another name"):
        load_dataset("ravdess", data_dir=copies / given)


def test_the_token_goes_to_the_hub_alone(server):
    load_dataset("ravdess", "speech")
    assert server.tokens == {None}
    server.tokens.clear()
    load_dataset("flores_audio", "en-zh")
    assert server.tokens == {"Bearer hf_reader"}


def test_a_file_that_the_hub_lacks_is_named(server):
    with pytest.raises(SpeechgaugeError, match=r"ja_jp/test\.tsv.*data_dir"):
        load_dataset("flores_audio", "ja-zh")


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("damage", [Path.unlink, lambda clip: clip.write_bytes(b"RIFF")])
def test_a_damaged_clip_in_the_cache_is_unpacked_again(copies, local, damage):
    def clips():
        rows = load_dataset("ravdess", "speech", data_dir=copies / SPEECH if local else None)
        return {(path := Path(cell["path"])): path.read_bytes() for cell in rows["audio"]}

    whole = clips()
    damage(min(whole))
    assert clips() == whole


def test_a_cut_index_is_fetched_again_or_refused_offline(fresh_cache, monkeypatch):
    whole = load_dataset("flores_audio", "en-zh").to_list()
    for index in filter(Path.is_file, fresh_cache.glob("datasets/**/*test.tsv")):
        index.write_bytes(index.read_bytes().splitlines(keepends=True)[0])
    with monkeypatch.context() as patch, pytest.raises(SpeechgaugeError, match="is damaged"):
        patch.setenv("HF_HUB_OFFLINE", "1")
        load_dataset("flores_audio", "en-zh")
    assert load_dataset("flores_audio", "en-zh").to_list() == whole


def test_downloads_with_no_record_of_their_sizes_are_fetched_again(server, copies):
    for name in (name for name in server.files if "fleurs" in name):
        copy = copies / name.partition("/main/")[2]
        entry = place(Source(f"http://127.0.0.1:{server.server_port}/{name}"), None)
        entry.parent.mkdir(exist_ok=True)
        (Path.rename if copy.suffix == ".tsv" else extract)(copy, entry)
    assert len(load_dataset("flores_audio", "en-zh")) == 3
    assert len(server.asked) == 3
