import io
import stat
import tarfile
import zipfile

import pytest

from speechgauge import InputError
from speechgauge.inputs.archives import extract
from support.archives import tar_of, zip_of

FILES = {"./set/a.txt": b"one", "set/音声/b.wav": bytes(range(256)) * 40}


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_an_archive_unpacks_into_a_new_or_an_empty_folder(write, tmp_path, pack):
    archive = write("archive", pack(FILES))
    expected = {name.removeprefix("./"): content for name, content in FILES.items()}
    assert files_in(extract(archive, tmp_path / "new")) == expected
    (tmp_path / "empty").mkdir()
    assert files_in(extract(archive, tmp_path / "empty")) == expected


@pytest.mark.parametrize("pack", [zip_of, tar_of])
@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "C:\\out", "{root}/out"])
def test_no_name_leads_outside(write, tmp_path, pack, name):
    archive = write("archive", pack({"good": b"1", name.format(root=tmp_path): b"2"}))
    with pytest.raises(InputError, match="outside its folder"):
        extract(archive, tmp_path / "new")
    assert set(files_in(tmp_path)) == {"archive", "new/good"}


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, "zip"])
def test_links_and_devices_are_refused(write, tmp_path, kind):
    content = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(content, "w") as zipped:
            entry = zipfile.ZipInfo("link")
            entry.external_attr = stat.S_IFLNK << 16
            zipped.writestr(entry, str(tmp_path))
    else:
        with tarfile.open(fileobj=content, mode="w") as tar:
            member = tarfile.TarInfo("link")
            member.type, member.linkname = kind, str(tmp_path)
            tar.addfile(member)
    with pytest.raises(InputError, match="link or device"):
        extract(write("archive", content.getvalue()), tmp_path / "new")


def test_a_link_already_in_the_folder_is_not_followed(write, tmp_path):
    elsewhere = write("elsewhere/kept").parent
    (write("used/kept").parent / "set").symlink_to(elsewhere)
    with pytest.raises(InputError, match="not empty"):
        extract(write("archive", zip_of(FILES)), tmp_path / "used")
    assert list(files_in(elsewhere)) == ["kept"]


@pytest.mark.parametrize("pack", [zip_of, tar_of])
@pytest.mark.parametrize("files", [{"a": bytes(20_000)}, dict.fromkeys(map(str, range(50)), b"")])
def test_the_size_is_bounded(write, tmp_path, pack, files):
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        extract(write("archive", pack(files)), tmp_path / "new", max_bytes=10_000)
    assert sum(max(len(own), 512) for own in files_in(tmp_path / "new").values()) <= 10_000


@pytest.mark.parametrize(
    "content",
    [b"", b"<html>", zip_of(FILES)[:-30], tar_of(FILES)[:-4], tar_of(FILES, "w")[:1024]],
    ids=["empty", "a web page", "cut zip", "cut gzip", "tar cut between members"],
)
def test_a_damaged_archive_is_refused(write, tmp_path, content):
    archive = write("archive", content)
    with pytest.raises(InputError, match="archive"):
        extract(archive, tmp_path / "new")


def test_a_header_that_understates_a_size_gains_nothing(write, tmp_path):
    whole = zip_of({"a": bytes(20_000)})
    lying = whole.replace((20_000).to_bytes(4, "little"), (20).to_bytes(4, "little"))
    with pytest.raises(InputError, match="cannot be unpacked"):
        extract(write("archive", lying), tmp_path / "new", max_bytes=10_000)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_python_without_extraction_filters_is_as_strict(write, tmp_path, monkeypatch):
    monkeypatch.delattr(tarfile, "data_filter", raising=False)
    assert files_in(extract(write("good", tar_of({"a\\b": b"1"})), tmp_path / "a")) == {"a/b": b"1"}
    with pytest.raises(InputError, match="outside its folder"):
        extract(write("bad", tar_of({"../out": b"1"})), tmp_path / "b")
