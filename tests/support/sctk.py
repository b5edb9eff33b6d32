"""Debian's sclite, and random transcripts to give it."""

import re
import shutil
import subprocess

import pytest

from speechgauge.text.alignment import Alignment

needs_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="sctk is not installed")

# Few words, so that ties are common.
PLAIN = ["a", "b", "c", "ab", "Ab", "bc", "你", "好", "你好", "a你b", "é", "É", "a-b"]
MARKED = [*PLAIN, "(a)", "(bc)", "(你好)", "(a-)", "a-", "-b", "ab-", "你-", "@", "b;tag", "c*"]


def sclite(folder, *arguments):
    # sctk is a script around sclite, and timeout ends them both.
    command = ["timeout", "20", "sctk", "sclite", "-e", "utf-8", "-f", "0", *arguments]
    finished = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return finished.stdout.decode()


def sclite_steps(folder, *arguments):
    """Each utterance's steps as a string of C, S, D and I, by its id."""
    output = sclite(folder, *arguments, "-o", "sgml", "stdout")
    paths = re.findall(r'<PATH id="\((.*?)\)".*\n(.*)\n', output)
    return {name: "".join(re.findall(r"(?:^|:)([CSDI]),", steps)) for name, steps in paths}


def steps_of(runs, joint):
    return re.sub("[di]", "C", Alignment.from_json(runs, joint).steps)


def transcript(random, words, alternations=0.0, most=9, depth=0, in_branches=None):
    entries = []
    for _ in range(random.randint(depth > 0, most)):
        if depth < 2 and random.random() < alternations:
            branches = [
                transcript(random, in_branches or words, alternations, 2, depth + 1)
                if random.random() < 0.8
                else "@"
                for _ in range(random.randint(2, 3))
            ]
            entries.append("{ " + " / ".join(branches) + " }")
        else:
            entries.append(random.choice(words))
    return " ".join(entries)


def write_trn(path, texts):
    lines = (f"{text} (s{number % 7}_{number})\n" for number, text in enumerate(texts))
    path.write_text("".join(lines), encoding="utf-8")
    return path


def write_stm_and_ctm(folder, random, channels):
    """Times lie on a coarse grid, so that many words are centred on a segment's end."""
    stm, ctm = [], []
    for number in range(channels):
        place, now = f"f{number // 2:03} {'AB'[number % 2]}", 0
        for _ in range(random.randint(1, 6)):
            start = now + random.randint(0, 2)
            now = start + random.randint(1, 9)
            text = transcript(random, MARKED, 0.1, 5)
            if random.random() < 0.1:
                text = "IGNORE_TIME_SEGMENT_IN_SCORING"
            label = random.choice(["", "<O,F> "])
            stm.append(f"{place} Spk{number % 5} {start / 10} {now / 10} {label}{text}\n")
        for start in sorted(random.choices(range(now + 5), k=random.randint(1, now))):
            first, second = (
                f"{place} {start / 10} {random.choice([0.2, 0.4])} {random.choice(PLAIN)} 0.5\n"
                for _ in range(2)
            )
            if random.random() < 0.1:
                begin, middle, end = (f"{place} * * <ALT{t}>\n" for t in ("_BEGIN", "", "_END"))
                ctm += [begin, first, middle, random.choice([second, second, ""]), end]
            else:
                ctm.append(first)
    (folder / "ref.stm").write_text("".join(stm), encoding="utf-8")
    (folder / "hyp.ctm").write_text("".join(ctm), encoding="utf-8")
    return folder / "ref.stm", folder / "hyp.ctm"
