import re
import shutil
import subprocess

import pytest
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from speechgauge import BadItemsError
from support.meetings import random_meeting, turns
from support.scoring import scores


def der(reference, prediction, **options):
    return scores("der", references=[reference], predictions=[prediction], **options)


def ami(command, data, system, *more):
    files = [data / f"meetings/ami_{name}.rttm" for name in ("reference", system)]
    words = ("--references", files[0], "--predictions", files[1], "--set", "confidence=false")
    return command("score", "--json", *words, *more).scores


def test_the_published_figures_of_ami(command, data):
    found = ami(command, data, "vb")
    keys = ("der", "der_missed", "der_false_alarm", "der_confusion")
    assert [round(100 * found[key], 2) for key in keys] == [21.50, 9.84, 2.06, 9.60]
    assert round(100 * ami(command, data, "spectral")["der"], 2) == 23.56


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")
@pytest.mark.parametrize("skip", [False, True])
def test_the_collar_is_nists(command, data, tmp_path, skip):
    reference = data / "meetings/ami_reference.rttm"
    names = {line.split()[1] for line in reference.read_text().splitlines()}
    (tmp_path / "all.uem").write_text("".join(f"{name} 1 0 99999\n" for name in names))
    words = ["-r", reference, "-s", data / "meetings/ami_vb.rttm", "-u", tmp_path / "all.uem"]
    words += ["-1"] if skip else []
    told = subprocess.check_output(["sctk", "md-eval", "-c", "0.25", *words], text=True)
    theirs = float(re.search(r"DIARIZATION ERROR = ([\d.]+)", told)[1])
    found = ami(command, data, "vb", "--set", "collar=0.25", "--set", f"skip_overlap={skip}")
    assert round(100 * found["der"], 2) == theirs
    assert "|collar:0.25|" in found["der_signature"]


def annotation(side):
    whole = Annotation()
    for number, turn in enumerate(side):
        whole[Segment(turn["start_time"], turn["end_time"]), number] = turn["speaker"]
    return whole


@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize("collar", [0, 0.25])
def test_pieces_add_up_to_pyannotes_score_of_the_whole(collar, skip):
    for seed in range(8):
        meeting = random_meeting(seed, length=120, speakers=1 + seed % 5)
        reference, output = map(annotation, meeting)
        metric = DiarizationErrorRate(skip_overlap=skip)
        scored = metric.extrude(Timeline([Segment(0, 1e4)]), reference, collar=2 * collar)
        theirs = metric(reference.support(), output.support(), uem=scored, detailed=True)
        ours = der(*meeting, collar=collar, skip_overlap=skip)
        assert ours["der"] == pytest.approx(theirs["diarization error rate"], abs=1e-6)
        assert ours["der_confusion"] == pytest.approx(theirs["confusion"] / theirs["total"])


def test_a_name_that_both_sides_use_means_nothing():
    reference = turns(("A", 0, 6), ("B", 6, 10))
    result = der(reference, turns(("B", 0, 5), ("A", 5, 6), ("C", 6, 10)))
    assert (result["der"], result["der_confusion"]) == (0.1, 0.1)
    [mapping] = result["der_mapping_per_item"]
    assert [(own["reference"], own["prediction"]) for own in mapping] == [
        ("A", "B"),
        ("B", "C"),
        (None, "A"),
    ]


def test_no_output_is_all_missed_and_no_reference_is_no_score():
    assert der(turns(("A", 0, 6)), [])["der_missed"] == 1
    for output in ([], turns(("A", 0, 6))):
        assert str(der([], output)["der"]) == "nan"


def test_a_text_has_no_times():
    with pytest.raises(BadItemsError, match="item 0: predictions has no times"):
        der(turns(("A", 0, 6)), "[S1] good day")
