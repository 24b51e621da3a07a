import bz2
import gzip
import io
import lzma
import stat
import struct
import tarfile
import zipfile

import pytest

from fairmark.cleaning import limits
from fairmark.cleaning.dispatch import clean
from fairmark.cleaning.inspection import inspect
from fairmark.cleaning.names import Person
from tests.engine.made_files import NAME, anonymous_copy, cleaned, laid_bare, pdf, photo, saved, unzipped, word, zipped


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)}) if depth else saved(word())


def test_project_loses_clutter_and_metadata_at_every_depth_and_nothing_else():
    kept = {"src/main.py": b"print(1)\r\n", ".gitignore": b"*.pyc", ".github/ci.yml": b"on: push", "empty/": b""}
    clutter = [".git/config", "lib/.git", ".idea/a.xml", ".vscode/a", "src/__pycache__/a.pyc", ".DS_Store", "~$a.docx"]
    files = kept | dict.fromkeys(clutter, NAME) | {"a.pdf": saved(pdf()), "photo.dat": photo(), "more.zip": nested(2)}
    original = {f"Okoro_Sam_0041277_lab2/{path}": content for path, content in files.items()}

    copy = unzipped(anonymous_copy(zipped(original | {"__MACOSX/._lab": NAME})))

    assert list(copy) == [f"lab2/{path}" for path in [*kept, "a.pdf", "photo.dat", "more.zip"]]
    assert {path: copy[f"lab2/{path}"] for path in kept} == kept


def test_zip_keeps_what_can_be_run_but_no_comments_times_or_owners():
    out, entry = io.BytesIO(), zipfile.ZipInfo("run.sh", (2027, 3, 1, 23, 58, 0))
    entry.comment, entry.extra, entry.external_attr = b"Okoro", b"\x75\x78\x05\x00Okoro", (stat.S_IFREG | 0o700) << 16
    with zipfile.ZipFile(out, "w") as archive:
        archive.comment = b"Okoro"
        archive.writestr(entry, "true")
    (copy,) = zipfile.ZipFile(io.BytesIO(anonymous_copy(out.getvalue()))).infolist()
    assert (copy.date_time[0], stat.filemode(copy.external_attr >> 16)) == (1980, "-rwxr-xr-x")


def test_paths_from_windows_and_macos_are_understood_and_none_leads_out():
    data = zipped({"lab\\.git\\config": NAME, "lab\\a.py": "", "../../b.py": "", "cafXX.py": ""})
    assert list(unzipped(anonymous_copy(data.replace(b"XX", "é".encode())))) == ["lab/a.py", "b.py", "café.py"]


@pytest.mark.parametrize("method", [gzip, bz2, lzma])
def test_tar_loses_owners_and_keeps_links_that_stay_inside(method):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", pax_headers={"comment": NAME}) as archive:
        for path, content, kind, target in [
            ("./a.jpg", photo(), tarfile.REGTYPE, ""),
            ("./.git/config", b"Okoro", tarfile.REGTYPE, ""),
            ("./twin.jpg", b"", tarfile.LNKTYPE, "./a.jpg"),
            ("./near", b"", tarfile.SYMTYPE, "a.jpg"),
            ("./far", b"", tarfile.SYMTYPE, "/home/okoro/data"),
        ]:
            entry = tarfile.TarInfo(path)
            entry.size, entry.type, entry.linkname, entry.uname, entry.uid = len(content), kind, target, "okoro", 501
            archive.addfile(entry, io.BytesIO(content))

    copy = method.decompress(cleaned(method.compress(out.getvalue())).content)

    assert b"okoro" not in laid_bare(copy)
    with tarfile.open(fileobj=io.BytesIO(copy)) as opened:
        assert [(entry.name, entry.uid) for entry in opened] == [("a.jpg", 0), ("twin.jpg", 0), ("near", 0)]
        assert {opened.extractfile(entry).read() for entry in opened} == {anonymous_copy(photo())}


@pytest.mark.parametrize(
    ("paths", "renamed"),
    [
        (["SamOkoro/a.py"], ["submission/a.py"]),
        (["sam-hw1/a.py"], ["hw1/a.py"]),
        (["samples/sam.py"], ["samples/sam.py"]),
        (["sokoro_report.txt", "report.txt"], ["report_2.txt", "report.txt"]),
        (["0041277.py", "essay.Okoro"], ["submission.py", "essay"]),
    ],
)
def test_members_named_after_the_author_are_renamed(paths, renamed):
    result = cleaned(zipped(dict.fromkeys(paths, "")))
    assert (list(unzipped(result.content)), result.warnings) == (renamed, [])


@pytest.mark.parametrize(
    "project",
    [
        {"okoro/tools.py": "", "main.py": "from okoro import tools"},
        {"OkoroLab.java": "public class OkoroLab {}"},
        {"okoro_plot.png": "", "README.md": "![](okoro_plot.png)"},
    ],
)
def test_name_that_the_project_needs_is_kept_and_warned_of(project):
    result = cleaned(zipped(project))
    assert list(unzipped(result.content)) == list(project)
    assert "is named after an author. We did not rename it" in result.warnings[-1]


def test_author_is_told_of_each_member_that_needs_a_look():
    members = {"a.py": f"# {NAME}", "b.mp4": b"\x00film", "c.pdf": "%PDF-1.7 broken", "d.txt": "Fine"}
    result = cleaned(zipped(members), "lab.zip")
    assert list(unzipped(result.content)) == ["a.py", "b.mp4", "d.txt"]
    assert result.warnings == [
        "“a.py” in “lab.zip” contains “Sam Okoro”.",
        "We cannot clean “b.mp4” in “lab.zip”, so reviewers get it unchanged, with any name in its properties.",
        "“c.pdf” in “lab.zip” is damaged and could not be cleaned, so reviewers do not get it.",
    ]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a": bytes(2 * limits.MEGABYTE)}), "unpacks to more than 1 MB"),
        (lambda: zipped({f"{n}.zip": zipped({"a": bytes(400_000)}) for n in range(3)}), "unpacks to more than 1 MB"),
        (lambda: zipped({f"{n}": "" for n in range(limits.MAX_MEMBERS + 1)}, 0), "more than 10,000 files"),
        (lambda: zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "more than 3 deep"),
    ],
)
def test_archive_past_a_limit_is_refused_at_once_and_never_passed_on(monkeypatch, make, cause):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MEGABYTES", 1)
    data = make()
    with pytest.raises(limits.TooLarge) as excess:
        inspect(data)
    assert cause in excess.value.said_of("lab.zip")
    assert cleaned(data).content is None
    assert cause in cleaned(data).warnings[0]


def test_compressed_file_stops_unpacking_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MEGABYTES", 1)
    bomb = gzip.compress(bytes(2 * limits.MEGABYTE))
    assert "unpacks to more than 1 MB" in cleaned(bomb).warnings[0]
    with pytest.raises(limits.TooLarge):
        inspect(bomb)
    inspect(gzip.compress(b"cut short")[:-4] + b"\xff" * 4)


def test_zip_that_understates_its_size_is_withheld():
    data = zipped({"a": bytes(99_999)}).replace(struct.pack("<I", 99_999), struct.pack("<I", 9))
    assert cleaned(data).content is None


def test_installed_packages_are_left_out_and_do_not_count_against_the_limit():
    kept = {"main.py": b"print(1)", "venv/mine.py": b"print(2)", "venv/Scripts/mine.py": b"print(3)"}
    tools = ["venv/pyvenv.cfg", "venv/bin/activate", "venv/Scripts/activate.bat", "env/Lib/site-packages/a.pth"]
    files = kept | dict.fromkeys([*tools, "local.properties", "build/CMakeCache.txt"], "/Users/okoro/Okoro_lab/")
    files |= {f"node_modules/{number}.js": "" for number in range(limits.MAX_MEMBERS + 1)}
    data = zipped({f"Okoro_lab/{path}": content for path, content in files.items()}, 0)
    inspect(data)
    assert unzipped(anonymous_copy(data)) == {f"lab/{path}": content for path, content in kept.items()}


@pytest.mark.parametrize(("name", "code_page"), [("Пётр Иванов", "cp866"), ("王伟", "gbk"), ("Jiří Dvořák", "cp852")])
def test_name_is_found_in_the_paths_that_windows_writes_in_other_languages(name, code_page):
    written = name.encode(code_page)
    data = zipped({f"{'x' * len(written)} lab/a.py": "1"}).replace(b"x" * len(written), written)
    assert list(unzipped(clean(data, "lab.zip", [Person(name)]).content)) == ["lab/a.py"]


def test_java_classes_and_icons_raise_no_warning():
    files = {"A.class": b"\xca\xfe\xba\xbe\x00\x00\x00\x3d\x00\x0d", "favicon.ico": photo("ICO")}
    result = cleaned(zipped(files))
    assert (unzipped(result.content), result.warnings) == (files, [])


def test_png_without_its_closing_chunk_is_not_withheld():
    assert anonymous_copy(photo("PNG")[:-12]) == anonymous_copy(photo("PNG"))[:-12]
