"""What a good score is, where a scale or a measurement tells. None of this is a pass mark."""

_OPINION = "1 is bad, 2 poor, 3 fair, 4 good and 5 excellent."
# The middle 90% of the 50 clips in the test data's speech_en. A test measures them again.
READ_SPEECH = {"dnsmos_ovrl": (2.6, 3.4), "dnsmos_p808": (3.3, 4.0), "aesthetics_pq": (4.7, 6.8)}


def _usual(key: str) -> str:
    return "{:.1f} to {:.1f}".format(*READ_SPEECH[key])


_NO_PASS_MARK = "No value is good in itself: compare systems on the same items."
_LEARNED = f"With the default model, scores run from about 0 to 1. {_NO_PASS_MARK}"

SCALES = {
    "dnsmos": f"It predicts listeners' ratings: {_OPINION} Even real speech stays well under 5: "
    f"nine in ten of 50 audiobook clips (LibriSpeech) get {_usual('dnsmos_ovrl')} for OVRL, and "
    f"{_usual('dnsmos_p808')} for P.808.",
    "utmos": f"It predicts listeners' ratings of naturalness: {_OPINION} Score a real recording "
    "of the speaker to see what can be reached.",
    "aesthetics": "It predicts listeners' ratings from 1 to 10. With the default model, nine in "
    f"ten of 50 audiobook clips (LibriSpeech) get {_usual('aesthetics_pq')} for PQ.",
    "pesq": f"It predicts listeners' ratings: {_OPINION} A perfect copy gets 4.64 in wide band, "
    "and 4.55 in narrow band.",
    "stoi": f"A perfect copy gets 1. {_NO_PASS_MARK}",
    "signal_distance": "A perfect copy gets a mel distance of 0, and an SI-SDR of 100 dB. At 0 dB "
    "the distortion is as strong as the speech, but a good vocoder can be far below that.",
    "mcd": f"A perfect copy gets 0 dB. {_NO_PASS_MARK}",
    "speaker_sim": "A clip and its copy get 1. Each model has its own scale, so read "
    "speaker_sim_scaled where there is one: 0 is usual for two speakers, and 1 for the same.",
    "dialogue": "At best, every turn is nearest to the right prompt and no word is wrong. The "
    "cosines are at most 1, on a scale that is each speaker model's own.",
    "emotion2vec_sim": "A clip and its copy get a cosine of 1. Unrelated clips need not get 0, so "
    "compare it with that of a pair whose emotions differ.",
    "para_event_f1": "F1 is 1 if every kind of event is kept and none is added, and 0 if none is "
    "kept.",
    "comet": _LEARNED,
    "bleurt": _LEARNED,
    "bertscore": "The reference itself gets 1, but even an unrelated text gets well over 0. "
    + _NO_PASS_MARK,
    "perplexity": "It is 1 at best: as if the model chose each token among so many. "
    + _NO_PASS_MARK,
    "cer_consistency": "0% means that exactly the text was heard. The recogniser errs too, so "
    "score a real recording to see what can be reached.",
    "asr_bleu": f"100 means that the reference was heard, word for word. {_NO_PASS_MARK}",
}
