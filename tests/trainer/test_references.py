"""What a metric is given, of a Trainer's labels and generated ids."""

import math

import numpy as np
import pytest
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import speechgauge
from speechgauge.trainer import make_compute_metrics
from support.samples import TINY

pytestmark = pytest.mark.filterwarnings("ignore::speechgauge.SpeechgaugeWarning")

WORDS = "<unk> </s> <laugh> eng_Latn deu_Latn we like tea don ' t ! , 你 好".split()  # noqa: SIM905


def of_words(split=pre_tokenizers.WhitespaceSplit, normalizer=None, frame="$A </s>", **settings):
    core = Tokenizer(models.WordLevel({w: at for at, w in enumerate(WORDS)}, unk_token="<unk>"))
    core.pre_tokenizer = split()
    if normalizer:
        core.normalizer = normalizer()
    marks = [(word, WORDS.index(word)) for word in ("</s>", "eng_Latn")]
    core.post_processor = processors.TemplateProcessing(frame, special_tokens=marks)
    core.add_special_tokens(["<laugh>", "eng_Latn", "deu_Latn"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, **{"unk_token": "<unk>", "eos_token": "</s>", **settings}
    )


def output(tokenizer, said, meant):
    def padded(texts):
        rows = [tokenizer(text).input_ids if isinstance(text, str) else text for text in texts]
        return np.array([[*row, *[-100] * (80 - len(row))] for row in rows])

    return transformers.EvalPrediction(padded(said), padded(meant))


def received(processor, said, meant, **arguments):
    """The prediction and the reference, as a metric gets them."""
    pairs = []

    def record(predictions, references):
        pairs.append((predictions, references))
        return 0

    tokenizer = getattr(processor, "tokenizer", processor)
    make_compute_metrics(processor, record, **arguments)(output(tokenizer, [said], [meant]))
    return pairs[-1]


@pytest.mark.parametrize("loader", [transformers.AutoTokenizer, transformers.AutoProcessor])
def test_double_letters_survive_in_ctc_labels_and_paths(loader):
    processor = loader.from_pretrained("facebook/wav2vec2-base-960h")
    tokenizer = getattr(processor, "tokenizer", processor)
    frames = [f for t in tokenizer("A BELL É").input_ids for f in (t, t, tokenizer.pad_token_id)]
    assert received(processor, frames, "ALL  WELL") == ("A BELL <unk>", "ALL  WELL")


def test_whispers_prefix_prompt_and_times_are_no_part_of_the_text():
    processor = transformers.AutoProcessor.from_pretrained(TINY)
    prefix = "<|startofprev|> earlier<|startoftranscript|><|fr|><|transcribe|><|0.00|>"
    ids = processor.tokenizer.encode(
        f"{prefix} Oui !<|1.00|><|endoftext|>", add_special_tokens=False
    )
    assert received(processor, ids, ids) == ("Oui !", "Oui !")


def test_a_language_code_is_no_part_of_the_text():
    tokenizer = of_words(frame="eng_Latn $A </s>")
    ids = tokenizer.convert_tokens_to_ids(["deu_Latn", "tea", "</s>"])
    assert received(tokenizer, ids, ids) == ("tea", "tea")


def test_spaces_are_not_tidied():
    tokenizer = of_words(clean_up_tokenization_spaces=True)
    assert received(tokenizer, "tea !", "tea !") == ("tea !", "tea !")
    assert received(tokenizer, "tea !", "tea !", references=["tea !"]) == ("tea !", "tea !")


@pytest.mark.parametrize(
    ("meant", "token"),
    [("we like warm tea", "<unk>"), ("<laugh> we like", "<laugh>"), ("we <laugh>", "<laugh>")],
)
def test_a_label_that_lost_a_word_needs_references(meant, token):
    with pytest.raises(speechgauge.InputError, match=f"item 0 holds .* {token}.*references="):
        received(of_words(), "we like", meant)
    said, given = received(of_words(), meant, meant, references=[meant])
    assert (said, given) == (meant.replace("warm", "<unk>"), meant)


def test_an_unknown_token_is_found_where_only_the_model_names_it():
    with pytest.raises(speechgauge.InputError, match="holds the special token <unk>"):
        received(of_words(unk_token=None), "we like", "we like coffee")


def test_an_unknown_token_stays_in_a_prediction():
    assert received(of_words(), "we like coffee", "we like") == ("we like <unk>", "we like")


@pytest.mark.parametrize(
    ("settings", "meant", "lost"),
    [
        ({"normalizer": normalizers.Lowercase}, "We like tea", "letter case"),
        (
            {"normalizer": lambda: normalizers.BertNormalizer(False, False, True, False)},
            "téa",
            "accents",
        ),
        ({"split": pre_tokenizers.Whitespace}, "we don't", "spacing"),
    ],
)
def test_what_a_tokenizer_loses_is_refused_where_it_changes_a_score(settings, meant, lost):
    tokenizer = of_words(**settings)
    same = output(tokenizer, [meant], [meant])
    with pytest.raises(speechgauge.InputError, match=f"does not keep {lost}.*references="):
        make_compute_metrics(tokenizer, "error_rate", normalize="none")(same)


def test_what_the_normaliser_sets_aside_needs_no_references():
    tokenizer = of_words(pre_tokenizers.Whitespace, normalizers.Lowercase)
    found = output(tokenizer, ["we like"], ["We, like tea!"])
    assert make_compute_metrics(tokenizer, "error_rate", lang="en")(found)["wer"] == 1 / 3


def test_full_width_punctuation_that_was_narrowed_needs_references():
    core = Tokenizer(models.BPE({"你": 0, "好": 1, ",": 2}, []))
    core.normalizer, core.decoder = normalizers.NFKC(), decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core)
    same = output(tokenizer, ["你好，你好"], ["你好，你好"])
    with pytest.raises(speechgauge.InputError, match=r"full-width punctuation.*references="):
        make_compute_metrics(tokenizer, "cjk_bleu")(same)


def test_a_tokenizer_that_drops_unknown_letters_needs_references():
    core = Tokenizer(models.BPE({"a": 0}, []))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core)
    with pytest.raises(speechgauge.InputError, match=r"letters that it does not know.*references="):
        make_compute_metrics(tokenizer, "error_rate")(output(tokenizer, ["a"], ["ab"]))


def test_references_are_not_paired_with_other_items():
    tokenizer, texts = of_words(), ["we like", "tea"]

    def scores(*evaluations):
        compute = make_compute_metrics(tokenizer, "error_rate", references=texts)
        return [compute(output(tokenizer, items, items))["wer"] for items in evaluations]

    assert scores(texts, texts) == [0, 0]
    with pytest.raises(speechgauge.InputError, match=r"in another order.*references="):
        scores(texts[::-1])
    with pytest.raises(speechgauge.InputError, match="other labels than the first"):
        scores(texts, ["we", "like"])


RAW = ["Good day.", "Hello, I don't like the green tea.", "We went well, then.", "It's 5 o'clock!"]
CLEANED = ["GOOD DAY", "HELLO I DON'T LIKE THE GREEN TEA", "WE WENT WELL THEN", "IT'S FIVE O'CLOCK"]
PHONEMES = [
    "G UH D D EY",
    "HH AH L OW AY D OW N T L AY K DH AH G R IY N T IY",
    "W IY W EH N T W EH L DH EH N",
    "IH T S F AY V AH K L AA K",
]


def wer_with_labels(labels, **arguments):
    tokenizer = transformers.AutoTokenizer.from_pretrained("facebook/wav2vec2-base-960h")
    paths = [[f for t in tokenizer(text).input_ids for f in (t, 0)] for text in CLEANED]
    compute = make_compute_metrics(tokenizer, "error_rate", references=RAW, lang="en", **arguments)
    return compute(output(tokenizer, paths, labels))["wer"]


@pytest.mark.parametrize(
    "labels",
    [[text[:9] for text in CLEANED], [text.replace("E", "É") for text in CLEANED], PHONEMES],
    ids=["cut short", "with <unk>", "phonemes"],
)
def test_labels_may_differ_from_their_references_but_not_in_order(labels):
    assert wer_with_labels(labels) == wer_with_labels(CLEANED) < 0.1
    with pytest.raises(speechgauge.InputError, match="cannot be paired with references="):
        wer_with_labels(labels[1:] + labels[:1])


def test_cleaned_labels_of_other_items_are_refused():
    with pytest.raises(speechgauge.InputError, match="item 0 has that of reference 2"):
        wer_with_labels([CLEANED[at] for at in (2, 1, 0, 3)])
    others = ["A BLUE BUS", "SOMETHING QUITE DIFFERENT HAPPENS", "ANOTHER SET OF MINE", "NO MORE"]
    with pytest.raises(speechgauge.InputError, match=r"unlike their references.*in_order=True"):
        wer_with_labels(others)
    assert wer_with_labels(others, in_order=True) == wer_with_labels(CLEANED)


def test_a_bad_item_makes_its_own_module_nan_unless_it_is_to_be_skipped():
    def inverse(predictions):
        return 1 / len(predictions)

    tokenizer = of_words()
    found = output(tokenizer, ["we", ""], ["we", "tea"])
    scores = make_compute_metrics(tokenizer, ["error_rate", inverse])(found)
    assert math.isnan(scores["inverse"])
    assert (scores["inverse_skipped"], scores["wer"]) == (1, 0.5)
    assert make_compute_metrics(tokenizer, inverse, on_error="skip")(found)["inverse"] == 0.5


def test_logits_are_refused():
    logits = transformers.EvalPrediction(np.zeros((2, 3, 5)), np.zeros((2, 3), int))
    with pytest.raises(speechgauge.InputError, match="predict_with_generate"):
        make_compute_metrics(None, ["cjk_bleu"])(logits)
