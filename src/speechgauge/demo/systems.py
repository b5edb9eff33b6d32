"""Two speech synthesisers for the demo to compare, made from the bundled clips."""

from pathlib import Path

from speechgauge.demo.damage import clipped, cut_off, hissing, read, write

# Each item's clip, a clip of its speaker that says something else, and its text.
_ITEMS = {
    "garden": ("garden", "prompt_ljspeech", "The garden was full of yellow flowers."),
    "train": ("train", "prompt_john", "Our train leaves in twenty five minutes."),
    "letter": (
        "letter",
        "prompt_ljspeech",
        "Mister Hale wrote the letter in nineteen eighty four.",
    ),
    "river": ("prompt_ljspeech", "garden", "We walked along the river after dinner."),
    "market": ("prompt_john", "train", "There is a small market near the station."),
    "window": ("window_john", "prompt_john", "Please close the window before you leave."),
}
_OLD_FAULTS = {"letter": cut_off, "river": clipped}
_OLD_HISS_DB = 16


def write_systems(clips: Path, folder: Path) -> tuple[Path, Path]:
    """The manifests of the old system and the new one, beside their clips in ``folder``.

    The same items are also in ``meta.lst``, as seed-tts-eval would list them.
    """
    said = {clip: text for clip, _, text in _ITEMS.values()}
    test_list = []
    manifests = {name: ["id\taudio\treference_audio\ttext"] for name in ("old", "new")}
    for item, (clip, prompt, text) in _ITEMS.items():
        good = read(clips / f"{clip}.flac")
        versions = {
            "old": hissing(_OLD_FAULTS[item](good) if item in _OLD_FAULTS else good, _OLD_HISS_DB),
            "new": read(clips / "window.flac") if item == "window" else good,
            "prompts": read(clips / f"{prompt}.flac"),
        }
        for name, samples in versions.items():
            write(folder / name / f"{item}.flac", samples)
        for name, rows in manifests.items():
            rows.append(f"{item}\t{name}/{item}.flac\tprompts/{item}.flac\t{text}")
        test_list.append(f"{item}|{said[prompt]}|prompts/{item}.flac|{text}")
    files = {"meta.lst": test_list, **{f"{name}.tsv": rows for name, rows in manifests.items()}}
    for name, rows in files.items():
        (folder / name).write_text("\n".join([*rows, ""]), encoding="utf-8")
    return folder / "old.tsv", folder / "new.tsv"
