import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import torch
import transformers
from safetensors.torch import load_file, save_file

import speechgauge
from speechgauge.metrics.registry import scorer_class
from speechgauge.models.asr.backends import get_recogniser
from speechgauge.models.asr.whisper_ctranslate2 import CTranslate2Whisper, log_mel
from speechgauge.models.asr.with_transformers import TransformersWhisper
from speechgauge.models.checkpoints import find_checkpoint
from support import recognisers
from support.samples import AUDIO, TEXTS, TINY, read_tsv

RATE = 16000
CLIPS = [soundfile.read(path, dtype="float32")[0] for path in AUDIO]


def consistency(audio, text, **options):
    module = speechgauge.load("cer_consistency", **{"lang": "en", "asr_model": TINY, **options})
    return module.compute(audio=audio, text=text, per_item=True)


def transcripts(result):
    return result["cer_consistency_transcript_per_item"]


@pytest.fixture(scope="module")
def plain_greedy():
    processor = transformers.AutoProcessor.from_pretrained(TINY)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(TINY)
    features = processor(CLIPS[1:3], sampling_rate=RATE, return_tensors="pt").input_features
    ids = model.generate(features, language="en", task="transcribe", do_sample=False)
    return [text.strip() for text in processor.batch_decode(ids, skip_special_tokens=True)]


@pytest.mark.parametrize("backend", ["auto", "faster-whisper", "transformers"])
def test_transcripts_equal_plain_greedy_decoding(plain_greedy, backend):
    # The expected text is wrong on purpose: it must not steer the model.
    result = consistency(AUDIO[1:3], ["zebra", "zebra"], asr_backend=backend, device="cpu")
    assert transcripts(result) == plain_greedy


@pytest.mark.gpu
def test_the_gpu_gives_the_same_transcripts(plain_greedy):
    assert transcripts(consistency(AUDIO[1:3], TEXTS[1:3], device="cuda")) == plain_greedy


@pytest.mark.parametrize(
    "options", [{"asr_backend": "openai-whisper"}, {"asr_model": "facebook/wav2vec2-base-960h"}]
)
def test_the_other_back_ends_hear_the_words_and_disturb_nothing(options, fresh_cache):
    state = torch.get_rng_state()
    assert consistency(AUDIO[:1], TEXTS[:1], **options)["wer_consistency"] == 0
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.slow
def test_real_chinese_japanese_and_korean_speech(data):
    rows = read_tsv(data / "speech_cjk/whisper_base_transcripts.tsv")
    for row in (rows[8], rows[13], rows[23]):
        result = consistency(
            [data / "speech_cjk" / row["path"]],
            [row["text"]],
            lang=None,
            asr_model="openai/whisper-base",
        )
        assert transcripts(result) == [row["transcript"]]
        assert f"lang:{row['lang']}" in result["cer_consistency_signature"]


def test_a_long_clip_is_transcribed_whole():
    pause = np.zeros(9 * RATE, np.float32)
    long = np.concatenate([part for clip in CLIPS[:3] for part in (clip, pause)] + [CLIPS[0]])
    assert len(long) > 33 * RATE
    result = consistency([(RATE, long)], [" ".join([*TEXTS[:3], TEXTS[0]])])
    assert transcripts(result)[0].endswith("yellow flowers.")
    assert result["wer_consistency"] < 0.15


def test_silence_is_an_empty_transcript_and_is_counted():
    hiss = 0.01 * np.random.default_rng(0).standard_normal(2 * RATE)
    quiet = [np.zeros(RATE), np.zeros(1), np.full(RATE, 0.3), hiss]
    with pytest.warns(speechgauge.SpeechgaugeWarning, match="4 silent clips"):
        result = consistency([(RATE, clip) for clip in quiet], ["hello"] * 4)
    assert transcripts(result) == [""] * 4
    assert (result["cer_consistency"], result["cer_consistency_silent"]) == (1, 4)


def test_quiet_speech_is_not_silence():
    assert consistency([(RATE, CLIPS[0] / 100)], TEXTS[:1])["cer_consistency_silent"] == 0


@pytest.mark.parametrize("cache", [True, False])
def test_two_metrics_and_a_new_normaliser_share_one_transcription(cache, fresh_cache, monkeypatch):
    heard = []
    recognise = CTranslate2Whisper.recognise

    def counting(self, windows):
        heard.extend(texts := recognise(self, windows))
        return texts

    monkeypatch.setattr(CTranslate2Whisper, "recognise", counting)
    suite = speechgauge.combine(
        ["cer_consistency", "asr_bleu"], lang="en", asr_model=TINY, cache=cache
    )
    standard = suite.compute(audio=AUDIO[1:2] * 2, references=TEXTS[1:2] * 2)
    basic = suite.compute(audio=AUDIO[1:2], references=TEXTS[1:2], normalize="basic")
    assert heard == [" Our train leaves in 25 minutes."]
    assert standard["asr_bleu"] == pytest.approx(100)
    assert standard["wer_consistency"] == 0 < basic["wer_consistency"]


def test_the_signature_says_which_text_was_expected():
    module = speechgauge.load("cer_consistency", lang="en", asr_model=TINY)
    columns = {"references": ["no"], "predictions": ["no"], "text": ["no"]}
    for name in ("text", "predictions", "references"):
        result = module.compute(audio=AUDIO[:1], **{**columns, name: TEXTS[:1]})
        assert result["cer_consistency"] == 0
        assert f"against:{name}|asr_model:{TINY}@" in result["cer_consistency_signature"]
        del columns[name]


@pytest.mark.parametrize(("lang", "message"), [(None, "needs lang"), ("zu", "does not know")])
def test_the_language_must_be_one_that_can_be_forced(lang, message):
    with pytest.raises(speechgauge.OptionError, match=message):
        consistency(AUDIO[:1], ["a garden"], lang=lang)


def test_a_ctc_model_is_refused_a_language_that_it_cannot_write(tmp_path):
    with pytest.raises(speechgauge.OptionError, match="does not know the language 'zh'"):
        consistency(AUDIO[:1], ["你好"], lang="zh", asr_model="facebook/wav2vec2-base-960h")
    files = {
        "config.json": {"model_type": "wav2vec2"},
        "tokenizer_config.json": {"target_lang": "eng"},
        "vocab.json": {"eng": {"a": 0}, "deu": {"ä": 0}},
        "model.safetensors": {},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    with pytest.raises(speechgauge.OptionError, match="does not know the language 'de'"):
        consistency(AUDIO[:1], ["Guten Tag"], lang="de", asr_model=tmp_path)


def test_bad_items_are_listed_before_a_model_is_looked_for():
    with pytest.raises(speechgauge.BadItemsError) as raised:
        consistency([AUDIO[0], "gone.wav", b""], ["a", "b", None], asr_model="/no/such/model")
    assert raised.value.problems == {
        "1": "audio gone.wav does not exist",
        "2": "audio is empty (0 bytes); text is None",
    }


def test_missing_weights_are_an_error(tmp_path):
    folder = shutil.copytree(find_checkpoint(TINY, "asr_model").path, tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    del weights["model.encoder.conv1.bias"]
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    with pytest.raises(speechgauge.ModelError, match=r"lacks the weights .*conv1"):
        consistency(AUDIO[:1], TEXTS[:1], asr_model=folder, asr_backend="transformers")


@pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])
def test_a_checkpoint_without_its_tokenizer_is_an_error_that_names_the_folder(tmp_path, backend):
    source = find_checkpoint(TINY, "asr_model").path
    for name in ("model.safetensors", "config.json", "generation_config.json"):
        (tmp_path / name).symlink_to(source / name)
    with pytest.raises(speechgauge.ModelError, match=f"{tmp_path.name} .* no tokenizer"):
        consistency(AUDIO[:1], TEXTS[:1], asr_model=tmp_path, asr_backend=backend)


def test_128_mel_bins_as_in_large_v3(tmp_path):
    shape = {"d_model": 48, "encoder_layers": 1, "decoder_layers": 1, "max_target_positions": 12}
    recognisers.whisper(tmp_path, encoder_ffn_dim=48, decoder_ffn_dim=48, **shape)
    heard = [
        transcripts(consistency(AUDIO[:2], TEXTS[:2], asr_model=tmp_path, asr_backend=backend))
        for backend in ("ctranslate2", "transformers")
    ]
    assert heard[0] == heard[1]
    assert all(heard[0])


def test_a_short_name_is_the_hub_model():
    result = consistency(AUDIO[:1], TEXTS[:1], asr_model="tiny")
    assert f"asr_model:{TINY}@" in result["cer_consistency_signature"]


@pytest.mark.parametrize("length", [1, 40_001, 479_500, 479_999, 480_000])
@pytest.mark.parametrize("bins", [80, 128])
def test_features_equal_transformers(length, bins):
    window = np.resize(CLIPS[0][8000:], length)
    theirs = transformers.WhisperFeatureExtractor(feature_size=bins)
    ours = log_mel(window, theirs.mel_filters.T.astype(np.float32))
    expected = theirs(window, sampling_rate=RATE).input_features[0]
    assert np.abs(ours - expected).max() < 2e-4
    whisper = SimpleNamespace(processor=SimpleNamespace(feature_extractor=theirs))
    beside_a_loud_one = TransformersWhisper.features(whisper, [window, 9 * CLIPS[1]], "cpu")
    assert np.abs(beside_a_loud_one[0].numpy() - expected).max() < 2e-4


def test_a_batch_of_a_ctc_model_has_each_clips_own_frames():
    name = "facebook/wav2vec2-base-960h"
    options = {"lang": "en", "asr_model": name, "device": "cpu"}
    ours = get_recogniser(scorer_class("cer_consistency").with_defaults(options))
    model = transformers.AutoModelForCTC.from_pretrained(name)
    windows = [CLIPS[0], CLIPS[1][:20_001], CLIPS[2][:7777]]
    with torch.inference_mode():
        alone = [ours.processor(own, sampling_rate=RATE, return_tensors="pt") for own in windows]
        expected = [model(**inputs).logits[0].argmax(dim=-1).tolist() for inputs in alone]
        assert ours.frame_tokens(windows) == expected


@pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])
@pytest.mark.slow
def test_beam_search_equals_transformers_own(backend):
    # With so much noise, greedy decoding hears something else.
    noisy = CLIPS[0] + np.random.default_rng(0).normal(0, 0.12, len(CLIPS[0])).astype("float32")
    processor = transformers.AutoProcessor.from_pretrained(TINY)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(TINY)
    features = processor(noisy, sampling_rate=RATE, return_tensors="pt").input_features
    ids = model.generate(features, language="en", task="transcribe", num_beams=5)
    greedy, beam = (
        consistency([(RATE, noisy)], TEXTS[:1], asr_backend=backend, asr_beams=beams)
        for beams in (1, 5)
    )
    assert transcripts(beam) == [processor.decode(ids[0], skip_special_tokens=True).strip()]
    assert transcripts(beam) != transcripts(greedy)
    assert "decoding:beam5-1" in beam["cer_consistency_signature"]


def test_only_the_first_seconds_are_heard():
    both = [(RATE, np.concatenate([CLIPS[0], np.zeros(RATE, np.float32), CLIPS[3]]))]
    assert "Please" in transcripts(consistency(both, TEXTS[:1]))[0]
    first = consistency(both, TEXTS[:1], asr_first_seconds=3)
    assert first["wer_consistency"] == 0 and "first:3s" in first["cer_consistency_signature"]


def test_a_function_too_hears_only_the_first_seconds():
    def count(clips, lang):
        return [str(len(clip)) for clip in clips]

    first = consistency(AUDIO[:1], TEXTS[:1], asr_model=count, asr_first_seconds=1)
    assert transcripts(first) == [str(RATE)] and "first:1s" in first["cer_consistency_signature"]


@pytest.mark.skipif(transformers.__version__.startswith("4."), reason="Qwen3-ASR came with 5")
def test_qwen_in_a_batch_equals_the_documented_call_on_each_clip(tmp_path, monkeypatch):
    monkeypatch.setattr("speechgauge.models.asr.with_transformers._QWEN_TOKENS", 12)
    processor = transformers.AutoProcessor.from_pretrained(recognisers.qwen(tmp_path))
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(tmp_path)
    expected = []
    for clip in CLIPS[:3]:
        padded = np.pad(clip, (0, 320 + -len(clip) % 160))
        inputs = processor.apply_transcription_request(padded, language="Japanese")
        ids = model.generate(**inputs, max_new_tokens=12)[0, inputs.input_ids.shape[1] :]
        expected.append(processor.decode(ids, return_format="transcription_only"))
    heard = consistency([(RATE, c) for c in CLIPS[:3]], ["はい"] * 3, asr_model=tmp_path, lang="ja")
    assert transcripts(heard) == expected and len(set(expected)) == 3
    with pytest.raises(speechgauge.OptionError, match="does not know"):
        consistency(AUDIO[:1], TEXTS[:1], asr_model=tmp_path, lang="zu")


@pytest.mark.real_weights
@pytest.mark.parametrize("model", ["turbo", "large-v3", "Qwen/Qwen3-ASR-0.6B-hf"])
@pytest.mark.parametrize("lang", ["zh", "ja", "ko"])
def test_a_large_model_hears_chinese_japanese_and_korean(data, model, lang):
    rows = [row for row in read_tsv(data / "speech_cjk/manifest.tsv") if row["lang"] == lang]
    audio, texts = [data / "speech_cjk" / row["path"] for row in rows], [r["text"] for r in rows]
    result = consistency(audio, texts, lang=lang, asr_model=model)
    print(f"{model} in {lang}: CER {result['cer_consistency']:.2%}")
    assert result["cer_consistency"] < {"zh": 0.08, "ja": 0.15, "ko": 0.05}[lang]
