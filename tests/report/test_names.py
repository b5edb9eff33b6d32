import pytest

from speechgauge.report.names import short_names

STEM = "conformer_large_librispeech_"


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("old new", "old new"),
        ("a_name_that_is_long_but_alone b", "a_name_that_is_long_but_alone b"),
        (f"truth {STEM}run_1 {STEM}run_2", "truth …librispeech_run_1 …librispeech_run_2"),
        ("large_libri_test_clean small_libri_test_clean", "large_libri… small_libri…"),
        ("OurLongModelStep120000 OurLongModelStep240000", "…ModelStep120000 …ModelStep240000"),
        (f"{STEM}final {STEM}final_ema", "…final …final_ema"),
    ],
)
def test_long_names_keep_what_tells_them_apart(names, labels):
    assert short_names(names.split()) == labels.split()


@pytest.mark.parametrize(
    "parts",
    [
        ("gain_-3dB", "gain_3dB"),
        ("gain_-3dB", "gain_-6dB"),
        ("gain-3_dB", "gain-6_dB"),
        ("temperature_0.125", "temperature_0.12500001"),
        ("temperature_0_125", "temperature_0_25"),
        ("at_12345.5", "at_54321.5"),
        ("lr_1e-300000", "lr_1e-400000"),
        ("no_dropout", "no_augmentation"),
        ("w_o_dropout", "w_o_augmentation"),
        ("dropout_off", "augmentation_off"),
        ("-dropout", "+dropout"),
        ("rate16kHz", "rate24kHz"),
        ("增益-3分贝", "增益-6分贝"),
    ],
)
def test_a_shortened_name_means_the_same(parts):
    labels = short_names([f"{STEM}{part}_final_test_clean" for part in parts])
    for part, label in zip(parts, labels, strict=True):
        assert part in label and label.startswith("…") and label.endswith("…")


@pytest.mark.slow
def test_every_command_keeps_a_sign_and_decimals(command, report, store, corpus):
    ends = ("gain_-3dB", "gain_-0.5dB")
    runs = [store(f"runs/{STEM}{end}", corpus(8, seed=at)) for at, end in enumerate(ends)]
    for name in ("compare", "table"):
        assert all(end in command(name, *runs).out for end in ends)
    assert report(*runs).locator("#run option").all_inner_texts() == [
        f"…librispeech_{end}" for end in ends
    ]
    names = ",".join(STEM + end for end in ends for _ in range(2))
    page = report(*sorted(runs * 2, key=runs.index), "--names", names, "--sets", "x,y,x,y")
    assert page.locator("#scores .chip").all_inner_texts()[:4] == [
        f"…librispeech_{end} on {test_set}" for end in ends for test_set in "xy"
    ]
