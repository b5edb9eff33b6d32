"""Where the ``_SpeechAlign`` scores get their word times."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from speechgauge.compat.multimetric_eval.latency.metrics import Instances, latency_scores
from speechgauge.core.errors import BadItemsError, warn
from speechgauge.text.languages import UNKNOWN, detect_language, language_code

_NO_SCORES = "The _SpeechAlign scores are None"


def aligned_scores(
    instances: Instances, folder: Path, lang: str | None, asr_model: str | None
) -> dict[str, Any]:
    """By the recogniser if one is named, else by TextGrid files. Empty if there are neither."""
    references = [instance.reference or "" for instance in instances.values()]
    code = language_code(lang) if lang else detect_language(references)
    if asr_model:
        spoken = "en" if code == UNKNOWN else code
        return latency_scores(instances, word_times="asr", asr_model=asr_model, lang=spoken)
    textgrids = folder / "align"
    made = [path.stat().st_mtime for path in textgrids.glob("*.TextGrid")]
    wavs = [Path(instance.get_prediction_content()) for instance in instances.values()]
    is_stale = not made or min(made) < max(wav.stat().st_mtime for wav in wavs)
    if is_stale and code in ("en", UNKNOWN) and shutil.which("mfa"):
        if not _run_mfa(wavs[0].parent, textgrids, folder / "mfa_temp"):
            return {}
    elif not made:
        warn(
            f"{_NO_SCORES}. For word times, give LatencyEvaluator an asr_model (--asr-model), "
            f"put TextGrid files in {textgrids}, or install the Montreal Forced Aligner."
        )
        return {}
    elif is_stale:
        warn(f"The TextGrid files in {textgrids} are older than the speech that they align.")
    try:
        return latency_scores(instances, word_times=str(textgrids))
    except BadItemsError as error:
        item, cause = next(iter(error.problems.items()))
        warn(f"{_NO_SCORES}, as they would cover only some utterances. Utterance {item}: {cause}.")
        return {}


def _run_mfa(wavs: Path, textgrids: Path, temporary: Path) -> bool:
    # An utterance that fails to align must not keep the times of an earlier run.
    for stale in textgrids.glob("*_pred.TextGrid"):
        stale.unlink()
    textgrids.mkdir(parents=True, exist_ok=True)
    command = ["mfa", "align", str(wavs), "english_mfa", "english_mfa", str(textgrids), "--clean"]
    command += ["--overwrite", "--temporary_directory", str(temporary)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        warn(f"{_NO_SCORES}, as mfa failed: {(done.stderr or done.stdout).strip()[-500:]}")
    return not done.returncode
