"""BLEU and chrF with intervals against sacrebleu's own, and the time to print the help."""

import sys

from timing import SPEECHGAUGE, data_folder, figure, heading, timed

ROUNDS = 3


def quickest(*command):
    return min(timed(*command).seconds for _ in range(ROUNDS))


if __name__ == "__main__":
    heading(f"WMT22 with 1,000 resamples, whole processes, the best of {ROUNDS}")
    for pair in ("en-zh", "en-de"):
        folder = data_folder() / "mt/wmt22" / pair
        output, reference = folder / "hyp.Online-B.txt", folder / "ref.A.txt"
        files = ("--predictions", output, "--references", reference, "--lang", pair[-2:])
        ours = quickest(*SPEECHGAUGE, "score", *files, "--metrics", "cjk_bleu,cjk_chrf")
        flags = ("-l", pair, "-m", "bleu", "chrf", "--chrf-word-order", 2, "--confidence")
        theirs = quickest(sys.executable, "-m", "sacrebleu", reference, "-i", output, *flags)
        figure(f"{pair}: speechgauge score", ours, "s")
        figure(f"{pair}: sacrebleu --confidence", theirs, "s")
        figure(f"{pair}: speed against sacrebleu", theirs / ours, "x", "1 or more")
    figure("speechgauge --help", quickest(*SPEECHGAUGE, "--help"), "s", "under 0.5")
