"""Every step of every alignment equals that of Debian's sclite, on seeded random input."""

from random import Random

import pytest

from speechgauge.inputs.nist_corpus import read_nist
from speechgauge.inputs.sources import Sources
from speechgauge.metrics.recognition.edits import JOINTS
from speechgauge.metrics.recognition.error_rate import ErrorRate
from speechgauge.metrics.registry import parse_options
from speechgauge.text.sclite.sequences import align_as_sclite
from support.scoring import job_of
from support.sctk import (
    MARKED,
    PLAIN,
    needs_sctk,
    sclite_steps,
    steps_of,
    transcript,
    write_stm_and_ctm,
    write_trn,
)

pytestmark = [needs_sctk, pytest.mark.filterwarnings("ignore:.*semicolon inside a word")]

TRN = ("-r", "ref.trn", "trn", "-h", "hyp.trn", "trn", "-i", "spu_id")
FREE = {"optional_words": True, "fragments": True}
MODES = {
    "": ("wer", {}),
    "-s": ("wer", {"ignore_case": False}),
    "-D": ("wer", {"optional_words": True}),
    "-F": ("wer", {"fragments": True}),
    "-F -D": ("wer", FREE),
    "-c": ("cer", {}),
    "-D -c DH": ("cer", {"optional_words": True, "drop_hyphens": True}),
    "-F -D -c NOASCII": ("mer", FREE),
    "-c NOASCII DH": ("mer", {"drop_hyphens": True}),
}


def our_steps(references, predictions, rate, options):
    sources = Sources(
        given=[("references", references), ("predictions", predictions)], nist_ids="spu_id"
    )
    options = parse_options({**options, "error_rates": rate, "per_item": True})
    request = read_nist(sources, options, print)
    job = job_of(ErrorRate, request.corpus, {**request.options, **options})
    table = job.measure(range(len(request.corpus)))
    details = table.details[f"{rate}_alignment"]
    return {i: steps_of(runs, JOINTS[rate]) for i, runs in zip(table.ids, details, strict=True)}


def test_ten_thousand_plain_pairs(tmp_path):
    random = Random(1)
    references, predictions = (
        write_trn(tmp_path / name, [transcript(random, "abc", most=14) for _ in range(10_000)])
        for name in ("ref.trn", "hyp.trn")
    )
    assert our_steps(references, predictions, "wer", {}) == sclite_steps(tmp_path, *TRN)


@pytest.mark.parametrize("flags", MODES)
def test_trn_with_markup(tmp_path, flags):
    random = Random(flags)
    # With both -c and -D, sclite never ends on two optional words in one alternation.
    in_branches = [w for w in MARKED if "(" not in w] if "-D -c" in flags else None
    references, predictions = (
        write_trn(
            tmp_path / name,
            [transcript(random, PLAIN) for _ in range(100)]
            + [
                transcript(random, MARKED, alternations, in_branches=in_branches)
                for _ in range(400)
            ],
        )
        for name, alternations in (("ref.trn", 0.2), ("hyp.trn", 0.08))
    )
    expected = sclite_steps(tmp_path, *TRN, *flags.split())
    assert len(expected) == 500
    assert our_steps(references, predictions, *MODES[flags]) == expected


@pytest.mark.parametrize("flags", ["", "-s", "-F -D", "-c NOASCII DH"])
def test_stm_against_ctm(tmp_path, flags):
    files = write_stm_and_ctm(tmp_path, Random(flags), 80)
    expected = sclite_steps(
        tmp_path, "-r", "ref.stm", "stm", "-h", "hyp.ctm", "ctm", *flags.split()
    )
    assert len(expected) > 200
    assert our_steps(*files, *MODES[flags]) == expected


def test_a_pair_longer_than_one_block(tmp_path):
    random = Random(2)
    reference = random.choices("abcd", k=2600)
    prediction = [random.choice([unit] * 6 + ["", "a", "b c"]) for unit in reference]
    prediction = " ".join(prediction[:900] + prediction[1100:]).split()
    write_trn(tmp_path / "ref.trn", [" ".join(reference)])
    write_trn(tmp_path / "hyp.trn", [" ".join(prediction)])
    assert align_as_sclite(reference, prediction).steps == sclite_steps(tmp_path, *TRN)["s0_0"]
