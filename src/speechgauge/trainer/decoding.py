"""From a Trainer's token ids back to text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import regex

from speechgauge.core.errors import InputError
from speechgauge.text.normalise.folding import UNSPACED

PASS_REFERENCES = "Pass the text of the references to make_compute_metrics as references=."

_STANDS_ALONE = rf"[\p{{P}}\p{{S}}{UNSPACED}]"
_SPACE_BESIDE_A_MARK = regex.compile(rf" (?={_STANDS_ALONE})|(?<={_STANDS_ALONE}) ")
_HAN_OR_KANA = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_FULL_WIDTH = str.maketrans(",!?:;()", "，！？：；（）")


def rows_of(ids: Any) -> list[list[int]]:
    ids = np.asarray(ids[0] if isinstance(ids, tuple) else ids)
    if ids.ndim != 2 or ids.dtype.kind not in "iu":
        raise InputError(
            "compute_metrics was given logits, not generated ids. Set predict_with_generate=True "
            "in Seq2SeqTrainingArguments or, for a CTC model, take their argmax in the Trainer's "
            "preprocess_logits_for_metrics."
        )
    # The Trainer pads predictions, as well as labels, with -100.
    return [row[row >= 0].tolist() for row in ids]


class Decoder:
    """Of a tokenizer, or of a processor that holds one."""

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        self._tokenizer = tokenizer = getattr(processor, "tokenizer", processor)
        # A CTC tokenizer's padding is its blank, which it never writes.
        self._blank = tokenizer.pad_token_id
        self._is_ctc = self._blank is not None and not tokenizer.decode([self._blank])
        # A tokenizer that was built by hand may name its unknown token only in its model.
        model = getattr(getattr(tokenizer, "backend_tokenizer", None), "model", None)
        unknown = tokenizer.unk_token or getattr(model, "unk_token", None)
        self._unknown = {tokenizer.convert_tokens_to_ids(unknown)} if unknown else set()
        self._special = {
            token: tokenizer.decode([token])
            for token in {
                *tokenizer.all_special_ids,
                *tokenizer.added_tokens_decoder,
                *self._unknown,
            }
            if token in self._unknown
            or tokenizer.decode([token]) != tokenizer.decode([token], skip_special_tokens=True)
        }
        self._content = self._special.keys() - self._framing()

    def labels(self, rows: Sequence[list[int]]) -> list[str]:
        """Nothing is merged or tidied. Special tokens are left out."""
        ungrouped = {"group_tokens": False} if self._is_ctc else {}
        return [
            self._tokenizer.decode(
                row, skip_special_tokens=True, clean_up_tokenization_spaces=False, **ungrouped
            ).strip()
            for row in rows
        ]

    def require_whole(self, labels: Sequence[list[int]]) -> None:
        for position, row in enumerate(labels):
            if lost := [self._special[token] for token in row if token in self._content]:
                raise InputError(
                    f"The label of item {position} holds the special token {lost[0]}, so it does "
                    f"not tell what the reference says. {PASS_REFERENCES}"
                )

    def predictions(self, rows: Sequence[list[int]], references: str = "") -> list[str]:
        """Of the special tokens, the unknown one stays, and any that ``references`` spells out."""
        kept = {
            token
            for token in self._content
            if token in self._unknown or self._special[token] in references
        }
        texts = []
        for row in rows:
            text = self._prediction(row, kept, tidy=False)
            # Only a tokenizer that cannot tell the two apart has spaces of its own to remove.
            if references and (tidied := self._prediction(row, kept, tidy=None)) != text:
                text = tidied if self.ids([tidied]) == self.ids([text]) else text
            texts.append(text)
        return texts

    def other_readings(self, texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
        """What the tokenizer does not keep, each with other texts that have the same labels."""
        changes = {
            "letter case": [text[:1].swapcase() + text[1:] for text in texts],
            "spacing": [_SPACE_BESIDE_A_MARK.sub("", text) for text in texts],
            "full-width punctuation": [
                text.translate(_FULL_WIDTH) if _HAN_OR_KANA.search(text) else text for text in texts
            ],
            "accents": [text.replace("e", "é", 1) for text in texts],
            "letters that it does not know": [f"{text}ƣ" for text in texts],
        }
        ids = self.ids(texts)
        for lost, changed in changes.items():
            pairs = zip(texts, ids, changed, self.ids(changed), strict=True)
            reading = [other if own == theirs else text for text, own, other, theirs in pairs]
            if reading != list(texts):
                yield lost, reading

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        # Marian has a vocabulary for targets, and NLLB takes none until it is told their language.
        side = "text_target" if getattr(self._tokenizer, "tgt_lang", True) else "text"
        encoded = self._tokenizer(**{side: list(texts)}, add_special_tokens=False, verbose=False)
        return encoded["input_ids"]

    def _prediction(self, row: list[int], kept: set[int], tidy: bool | None) -> str:
        # skip_special_tokens would also drop the blanks that part a CTC model's double letters.
        is_plain = not self._is_ctc and kept.isdisjoint(row)
        if not is_plain:
            gap = [self._blank] if self._is_ctc else []
            row = [
                written
                for token in row
                for written in (gap if token in self._special and token not in kept else [token])
            ]
        return self._processor.decode(
            row, skip_special_tokens=is_plain, clean_up_tokenization_spaces=tidy
        ).strip()

    def _framing(self) -> set[int]:
        """The special tokens that stand around a text, and are no part of it.

        The tokenizer adds only one language's, so those in the same brackets count too:
        <|de|> beside <|startoftranscript|>, or deu_Latn beside eng_Latn.
        """
        tokenizer = self._tokenizer
        roles = ("bos", "eos", "pad", "cls", "sep")
        named = {getattr(tokenizer, f"{role}_token_id") for role in roles}
        added = {*tokenizer("")["input_ids"]} & self._special.keys() - named
        styles = {_brackets(self._special[token]) for token in added}
        alike = {token for token, text in self._special.items() if _brackets(text) in styles}
        # Whisper's end token is also its unknown one.
        return named | (alike - self._unknown)


def _brackets(token: str) -> str:
    return re.sub(r"[^\W_](.*[^\W_])?", "", token)
