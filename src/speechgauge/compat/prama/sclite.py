"""``prama.sclite``: TRN against TRN, and STM against CTM."""

from pathlib import Path

from speechgauge.compat.prama._result import ScliteResult, Scored, as_sclite_error, member
from speechgauge.compat.prama._types import (
    Closable,
    Format,
    IdType,
    ReportType,
    ScliteCounts,
    ScliteError,
    ScliteGroup,
    ScliteOptions,
    ScliteToken,
    ScliteUtterance,
)
from speechgauge.core.errors import counted, some, warn
from speechgauge.inputs.formats.nist import NistFile, Segment, Utterance, pair_stm_ctm, pair_trn
from speechgauge.inputs.text_files import decode, split_lines
from speechgauge.report.errors import AlignedUtterance
from speechgauge.text.alignment import ascii_lower, ascii_words_and_characters
from speechgauge.text.sclite.markup import Markup, split_words, word_splitter
from speechgauge.text.sclite.networks import align_networks

__all__ = [
    "Format",
    "IdType",
    "ReportType",
    "ScliteClient",
    "ScliteCounts",
    "ScliteError",
    "ScliteGroup",
    "ScliteOptions",
    "ScliteResult",
    "ScliteToken",
    "ScliteUtterance",
]

_LEFT_OUT = {
    "time_align": "time-mediated alignment",
    "infer_word_seg": "lexicon segmentation",
    "lexicon_path": "lexicon segmentation",
    "wwl_path": "word-weighted alignment",
    "lm_path": "word-weighted alignment",
    "reduce_ref_segments": "cutting the references to the time that the predictions cover",
    "reduce_hyp_words": "cutting the predictions to the time that the references cover",
    "left_to_right": "reversing the words of a CTM file",
    "language_profile": "case folding by a language's own rules",
}
_KEEP_ASCII_WORDS, _DROP_HYPHENS = 2, 4
# The language whose older encodings each of sclite's names stands for.
_ENCODINGS = {"gb": "gb18030", "euc": "euc_jp"}


class ScliteClient(Closable):
    def __init__(self, lib_path: str | Path | None = None) -> None:
        """``lib_path`` is accepted and unused, as there is no library to load."""

    def align_files(
        self,
        ref_path: str | Path,
        hyp_path: str | Path,
        *,
        ref_format: Format | str | int,
        hyp_format: Format | str | int,
        options: ScliteOptions | None = None,
    ) -> ScliteResult:
        sides = [(str(path), Path(path).read_bytes()) for path in (ref_path, hyp_path)]
        return self._align(*sides, formats=(ref_format, hyp_format), options=options)

    def align_texts(
        self,
        ref_data: str | bytes,
        hyp_data: str | bytes,
        *,
        ref_format: Format | str | int,
        hyp_format: Format | str | int,
        options: ScliteOptions | None = None,
    ) -> ScliteResult:
        """As ``align_files``, given the files' contents."""
        sides = ("ref_data", ref_data), ("hyp_data", hyp_data)
        return self._align(*sides, formats=(ref_format, hyp_format), options=options)

    def _align(
        self,
        *sides: tuple[str, str | bytes],
        formats: tuple[str | int, str | int],
        options: ScliteOptions | None,
    ) -> ScliteResult:
        self._require_open()
        options = options or ScliteOptions()
        _refuse_what_is_left_out(options)
        kinds = [member(Format, value) for value in formats]
        if kinds not in ([Format.TRN, Format.TRN], [Format.STM, Format.CTM]):
            raise ScliteError(
                f"{kinds[0].name} against {kinds[1].name} is not supported. "
                "TRN against TRN and STM against CTM are."
            )
        id_style, fold = member(IdType, options.id_type).name.lower(), not options.case_sensitive
        with as_sclite_error():
            references, predictions = (_file(*side, options) for side in sides)
            if kinds[0] is Format.STM:
                segments = pair_stm_ctm(references, predictions, fold)
                scored = [_score(each.utterance, each, options) for each in segments]
            else:
                utterances = _predicted(pair_trn(references, predictions, id_style, fold))
                if id_style == "sp":
                    utterances = [each._replace(speaker=f"({each.id})") for each in utterances]
                scored = [_score(each, None, options) for each in utterances]
        if not scored:
            raise ScliteError("There are no utterances to align.")
        return ScliteResult(scored, options)


def _refuse_what_is_left_out(options: ScliteOptions) -> None:
    for name, feature in _LEFT_OUT.items():
        if getattr(options, name) not in (getattr(ScliteOptions(), name), "generic"):
            raise ScliteError(f"{name} is not supported: speechgauge leaves out {feature}.")


def _file(name: str, content: str | bytes, options: ScliteOptions) -> NistFile:
    if isinstance(content, bytes):
        content = decode(content, name, _ENCODINGS.get((options.encoding or "").lower()))
    return NistFile(name, split_lines(content.lstrip("\ufeff")))


def _predicted(utterances: list[Utterance]) -> list[Utterance]:
    if absent := [each.id for each in utterances if each.prediction is None]:
        warn(f"Left out {counted(len(absent), 'reference')} with no hypothesis: {some(absent)}.")
    return [each for each in utterances if each.prediction is not None]


def _score(utterance: Utterance, segment: Segment | None, options: ScliteOptions) -> Scored:
    name, flags = f"({utterance.id})", options.char_align_flags
    markup = Markup(options.optional_deletion, options.fragment_correct)
    texts = utterance.reference, utterance.prediction or ""
    with as_sclite_error(f"The utterance {name}"):
        sides = [markup.network(t if options.case_sensitive else ascii_lower(t)) for t in texts]
        if flags:
            units = ascii_words_and_characters if flags & _KEEP_ASCII_WORDS else list
            split = word_splitter(units, bool(flags & _DROP_HYPHENS))
            sides = [split_words(side, split) for side in sides]
        words = align_networks(*sides)
    facts = {}
    if segment:
        place = {"Labels": segment.labels, "File": segment.recording, "Channel": segment.channel}
        facts = {fact: value for fact, value in place.items() if value}
    aligned = AlignedUtterance(name, utterance.speaker, words.as_text(), facts)
    return Scored(aligned, words.prediction, segment)
