import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from speechgauge.data import flores200, little_prince, ravdess
from speechgauge.data.fetching import Source
from support.archives import tar_of, zip_of
from support.samples import AUDIO

_CLIPS = [Path(clip).read_bytes() for clip in AUDIO]
_FLEURS = "datasets/google/fleurs/resolve/main/data"
_PAIRED = [
    {
        "id": number,
        "source_speech_path": f"{folder}000{number}.wav",
        "source_text": source,
        "reference_text": reference,
    }
    for number, folder, source, reference in (
        (1, "./internal_data/audio/", "请给我画一只羊", "Please draw me a sheep"),
        (2, "D:\\work\\audio\\", "什么？", "What?"),
    )
]


def _fleurs_index(*rows):
    return "".join(f"{a}\t{b}\t{c}\t{c.lower()}\tc |\t16000\tMALE\n" for a, b, c in rows).encode()


def _flores_text(*lines):
    return "".join(f"{line}\n" for line in lines).encode()


# Each source in its true layout, by its path on the server.
_FILES = {
    "Audio_Speech_Actors_01-24.zip": zip_of(
        {
            "Actor_01/03-01-02-02-01-01-01.wav": _CLIPS[0],
            "Actor_12/03-01-07-01-02-02-12.wav": _CLIPS[1],
        }
    ),
    "Audio_Song_Actors_01-24.zip": zip_of({"Actor_01/03-02-03-01-01-01-01.wav": _CLIPS[2]}),
    "zh-en-littleprince.zip": zip_of(
        {
            "zh-en-littleprince/dataset_paired.json": json.dumps(_PAIRED).encode(),
            "zh-en-littleprince/audio/0001.wav": _CLIPS[0],
            "zh-en-littleprince/audio/0002.wav": _CLIPS[1],
            "__MACOSX/zh-en-littleprince/._dataset_paired.json": b"\0",
        }
    ),
    "flores200_dataset.tar.gz": tar_of(
        {
            "./flores200_dataset/devtest/eng_Latn.devtest": _flores_text("one", "two", "three"),
            "./flores200_dataset/devtest/zho_Hans.devtest": _flores_text("一", "两", "三"),
            "./flores200_dataset/devtest/zho_Hant.devtest": _flores_text("一", "兩", "三"),
            "./flores200_dataset/dev/eng_Latn.dev": _flores_text("dev"),
        }
    ),
    f"{_FLEURS}/en_us/test.tsv": _fleurs_index(
        (7, "901.wav", '"Go," he said'), (5, "902.wav", "Alone"), (3, "903.wav", 'A 5" nail'),
        (7, "904.wav", '"Go," he said'),
    ),
    f"{_FLEURS}/cmn_hans_cn/test.tsv": _fleurs_index(
        (3, "801.wav", "钉子"), (7, "802.wav", "他说走"), (7, "803.wav", "他说走"),
    ),
    f"{_FLEURS}/en_us/audio/test.tar.gz": tar_of(
        {f"test/90{number}.wav": clip for number, clip in enumerate(_CLIPS, 1)}
    ),
}  # fmt: skip


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        """With the headers that the Hub's client wants."""
        content = self.server.files.get(self.path[1:])
        if content is None:
            self.send_error(404)
            return None
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        self.server.asked.append(self.path[1:])
        self.server.tokens.add(self.headers["Authorization"])
        if content := self.do_HEAD():
            self.wfile.write(content[: len(content) // 2] if self.server.breaks_off else content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, fresh_cache):
    """Every source, on loopback. No test here can reach the real ones."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as httpd:
        httpd.files, httpd.asked, httpd.breaks_off = dict(_FILES), [], False
        httpd.tokens = set()
        address = f"http://127.0.0.1:{httpd.server_port}"

        def local(source):
            algorithm = source.checksum and source.checksum.partition(":")[0]
            digest = algorithm and hashlib.new(algorithm, _FILES[source.file_name]).hexdigest()
            return Source(f"{address}/{source.file_name}", digest and f"{algorithm}:{digest}")

        for name, source in list(ravdess.SOURCES.items()):
            monkeypatch.setitem(ravdess.SOURCES, name, local(source))
        for module in (little_prince, flores200):
            monkeypatch.setattr(module, "SOURCE", local(module.SOURCE))
        monkeypatch.setenv("HF_ENDPOINT", address)
        monkeypatch.setenv("HF_TOKEN", "hf_reader")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for variable in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"):
            monkeypatch.delenv(variable, raising=False)
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture(scope="session", autouse=True)
def _datasets_is_imported():
    """Before HF_ENDPOINT is changed, which the Hub's libraries read once."""
    import datasets  # noqa: F401
    import evaluate  # noqa: F401


@pytest.fixture
def copies(tmp_path):
    """A folder with every source in it, as a user would have downloaded them."""
    for name, content in _FILES.items():
        path = tmp_path / "copies" / name.replace(_FLEURS, "data")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return tmp_path / "copies"
