"""A padded batch with its lengths gives the scores of its clips."""

import datasets
import evaluate
import numpy as np
import pandas
import pytest
import torch

import speechgauge
from speechgauge import BadItemsError, InputError, OptionError
from support.samples import AUDIO, PROMPTS
from support.scoring import read

OUTPUTS, SOURCES = [read(path) for path in AUDIO], [read(path) for path in PROMPTS]
EXPECTED = [len(ours) / len(theirs) for ours, theirs in zip(OUTPUTS, SOURCES, strict=True)]
OPTIONS = {"sampling_rate": 16_000, "per_item": True}


def padded(clips):
    """Not with zeros, as a vocoder's batch is not."""
    tensors = [torch.tensor(clip, requires_grad=True) for clip in clips]
    batch = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=0.01)
    return batch, torch.tensor([len(clip) for clip in clips])


(BATCH, LENGTHS), (REFERENCES, REFERENCE_LENGTHS) = padded(OUTPUTS), padded(SOURCES)
GIVEN = {
    "audio": BATCH,
    "lengths": LENGTHS,
    "reference_audio": REFERENCES,
    "reference_lengths": REFERENCE_LENGTHS,
}


def ratios(**changes):
    module = speechgauge.load("duration_ratio", **OPTIONS)
    return module.compute(**{**GIVEN, **changes})["duration_ratio_per_item"]


@pytest.mark.parametrize(
    "audio",
    [
        BATCH,
        BATCH[:, None].bfloat16(),
        BATCH[:, :, None].expand(-1, -1, 2),
        BATCH.detach().numpy(),
        BATCH.tolist(),
        [(16_000, row) for row in BATCH],
        [(row, 16_000) for row in BATCH],
        [{"array": row, "sampling_rate": 16_000} for row in BATCH],
    ],
    ids=range(8),
)
def test_every_form_of_array_is_cut(audio):
    assert ratios(audio=audio) == pytest.approx(EXPECTED)


@pytest.mark.parametrize("lengths", [LENGTHS.tolist(), LENGTHS.float(), LENGTHS[:, None].numpy()])
def test_every_form_of_lengths_is_read(lengths):
    assert ratios(lengths=lengths) == pytest.approx(EXPECTED)


def test_a_model_hears_no_padding():
    module = speechgauge.load("speaker_sim", speaker_model="resemblyzer", **OPTIONS)
    found = module.compute(predictions=BATCH, lengths=LENGTHS, references=PROMPTS)
    assert found == module.compute(predictions=OUTPUTS, references=PROMPTS)


@pytest.mark.parametrize("combine", [speechgauge.combine, evaluate.combine, lambda own: own[0]])
def test_items_can_be_added(combine):
    columns = [*GIVEN]
    module = combine([speechgauge.load("duration_ratio", columns=columns, **OPTIONS)])
    module.add(**{name: cells[0] for name, cells in GIVEN.items()})
    module.add_batch(**{name: cells[1:3] for name, cells in GIVEN.items()})
    result = module.compute(**{name: cells[3:] for name, cells in GIVEN.items()})
    assert result["duration_ratio_per_item"] == pytest.approx(EXPECTED)


def test_lengths_that_the_stock_combine_would_drop_are_refused():
    stock = evaluate.combine([speechgauge.load("duration_ratio", **OPTIONS)])
    with pytest.raises(OptionError, match="does not pass lengths on"):
        stock.add_batch(predictions=BATCH, references=PROMPTS, lengths=LENGTHS)


def test_score_takes_them_as_keywords_or_in_any_table():
    clips = {name: GIVEN[name] for name in ("audio", "reference_audio")}
    lengths = {name: GIVEN[name] for name in ("lengths", "reference_lengths")}
    rows = {name: list(cells.detach().numpy()) for name, cells in GIVEN.items()}
    frame = pandas.DataFrame(rows)
    ways = [
        (None, GIVEN),
        (GIVEN, {}),
        (clips, lengths),
        (rows, {}),
        ({"wav" if name == "audio" else name: cells for name, cells in GIVEN.items()}, {}),
        (frame, {}),
        (frame[list(clips)], lengths),
        (frame.to_dict("records"), {}),
        (datasets.Dataset.from_dict(rows), {}),
    ]
    for data, keywords in ways:
        run = speechgauge.score(data, "duration_ratio", progress=False, **keywords, **OPTIONS)
        assert run.scores["duration_ratio_per_item"] == pytest.approx(EXPECTED)


def test_a_metric_that_reads_the_lengths_changes_no_others_score():
    def thousands(lengths):
        return lengths / 1000

    metrics = ["duration_ratio", thousands]
    for scores in (
        speechgauge.combine(metrics, **OPTIONS).compute(**GIVEN),
        speechgauge.score(None, metrics, progress=False, **GIVEN, **OPTIONS).scores,
    ):
        assert scores["duration_ratio_per_item"] == pytest.approx(EXPECTED)
        assert scores["thousands_per_item"] == pytest.approx((LENGTHS / 1000).tolist())


def test_a_column_of_that_name_with_another_meaning_is_left_alone():
    def words(lengths):
        return lengths

    columns = {"audio": AUDIO, "lengths": [1, 2, 3, 6]}
    assert speechgauge.score(columns, words, progress=False).scores["words"] == 3
    ranked = {"predictions": [[7, 8, 9]], "references": [[9]], "lengths": [2]}
    assert speechgauge.score(ranked, "mrr", progress=False).scores["mrr"] == pytest.approx(1 / 3)
    assert speechgauge.load(words).compute(lengths=[1, 2, 3, 6])["words"] == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lengths": LENGTHS[:3]}, "lengths has 3 entries, and audio has 4"),
        ({"lengths": LENGTHS + 1}, r"and audio\[\d\] has only"),
        ({"lengths": -LENGTHS}, r"lengths\[0\] is -\d+, not a number of samples"),
        ({"lengths": LENGTHS / LENGTHS.max()}, "not a number of samples"),
        ({"lengths": torch.ones(4)}, "not of frames or seconds"),
        ({"lengths": LENGTHS // 16}, "not of frames or seconds"),
        ({"lengths": BATCH != 0}, r"For a mask, give mask.sum\(-1\)"),
        ({"lengths": [5, None, 5, 5]}, r"lengths\[1\] is no number"),
        ({"lengths": [np.nan] * 4}, r"lengths\[0\] is nan"),
        ({"lengths": 5}, "lengths must be a list"),
        ({"audio": AUDIO}, r"lengths is for arrays of samples, and audio\[0\] is none"),
        ({"audio": None}, "lengths needs its clips"),
        ({"reference_lengths": None}, "reference_audio is a batch too.*Give reference_lengths"),
    ],
)
def test_lengths_that_cannot_be_right_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        ratios(**changes)


def test_an_empty_clip_is_a_bad_item():
    with pytest.raises(BadItemsError) as raised:
        ratios(lengths=[0, *LENGTHS[1:]])
    assert raised.value.problems == {"0": "audio has no samples"}
