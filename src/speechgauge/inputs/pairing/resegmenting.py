"""Long-form text: each document's output is cut into the sentences of its reference."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import BadItem, InputError, counted, some
from speechgauge.core.wording import natural_key
from speechgauge.inputs.columns.column import Column
from speechgauge.inputs.formats.segmentation import Segmentation
from speechgauge.inputs.pairing.first_words import settle_document_names
from speechgauge.inputs.pairing.joining import pair_with_prompt
from speechgauge.inputs.paths import stem
from speechgauge.inputs.sources import Sources
from speechgauge.latency.long_form import cut_into_sentences
from speechgauge.text.identification import possible_languages
from speechgauge.text.languages import UNKNOWN, detect_language, language_code, written_with_spaces

DOCUMENT = "document"
_BY_SENTENCE = ("references", "sources")


def cues_differ(columns: Sequence[Column], *, in_order: bool) -> bool:
    """Whether subtitles are among the texts, and the output may not be cut as the reference is."""
    given = [c for c in columns if c.name == "references" and c.cues and c.ids is None]
    for other in given[1:]:
        if other.cues != given[0].cues:
            raise InputError(f"{given[0].label} and {other.label} must have the same cues.")
    pair = [next((c for c in columns if c.name == n), None) for n in ("predictions", "references")]
    predictions, references = pair
    if not (predictions and references and (predictions.cues or references.cues)):
        return False
    if "folder" in (predictions.ids_from, references.ids_from):
        return True
    return not in_order and predictions.cues != references.cues


def is_cut_alike(columns: Sequence[Column], cut: Corpus) -> bool:
    """As many cues as lines are cut alike if ``cut``, which is resegmented, fits no better."""
    from rapidfuzz.distance import Levenshtein

    predictions, references = (
        next(c for c in columns if c.name == name) for name in ("predictions", "references")
    )
    is_by_file = "folder" in (predictions.ids_from, references.ids_from)
    if is_by_file or (predictions.cues and references.cues) or len(predictions.cells) != len(cut):
        return False

    def edits(texts: Sequence[Any]) -> int:
        pairs = zip(texts, references.cells, strict=True)
        bare = (["".join(str(text).casefold().split()) for text in pair] for pair in pairs)
        return sum(Levenshtein.distance(ours, theirs) for ours, theirs in bare)

    # Moving a wrong word across a cut gains a little by chance.
    if edits(cut.columns["predictions"]) < 0.9 * edits(predictions.cells):
        raise InputError(
            f"{predictions.label} and {references.label} have as many cues as lines, but seem to "
            "be cut at other places. Give --resegment to cut the output as the references are, or "
            "--in-order to pair each cue with a line."
        )
    return True


def resegmented(
    columns: list[Column], output: Column | None, sources: Sources, lang: str | None
) -> Corpus:
    """An item for each sentence of the references, with its part of the output.

    ``output`` is None where a manifest has the predictions, in a row for each document.
    """
    references = next((column for column in columns if column.name == "references"), None)
    if references is None or not (output or any(c.name == "predictions" for c in columns)):
        raise InputError("Resegmenting needs predictions and references.")
    if references.documents and all(column.name != DOCUMENT for column in columns):
        columns = [*columns, replace(references, name=DOCUMENT, cells=references.documents)]
    has_documents = sources.segmentation is not None or any(c.name == DOCUMENT for c in columns)
    by_file, has_several = references.ids_from == "folder", len(sources.of("references")) > 1
    if by_file and has_several:
        raise InputError("With a folder of documents, give --references once.")
    if (has_several or references.is_merged) and not (output or has_documents):
        raise InputError(
            "Where each row is a document, it can have one reference. For several, give a row "
            f"for each sentence, and a column {DOCUMENT}."
        )
    corpus = pair_with_prompt(columns, in_order=sources.in_order)
    if sources.segmentation is not None:
        corpus = _with_recordings(corpus, sources.segmentation, sources.encoding)
    if output is None:
        names = _names(corpus.columns[DOCUMENT]) if has_documents else corpus.ids
        output = Column("predictions", corpus.columns["predictions"], documents=names)
        by_file = True
    if by_file and not has_documents:
        corpus = _in_sentences(corpus)
    places: dict[str, list[int]] = {}
    for at, name in enumerate(_names(corpus.columns.get(DOCUMENT, ["all"] * len(corpus)))):
        places.setdefault(name, []).append(at)
    predictions: dict[int, Any] = {}
    for name, parts in _outputs(output, list(places), in_order=sources.in_order).items():
        own = corpus.take(places[name])
        predictions.update(zip(places[name], _cut(parts, own, lang), strict=True))
    cut = [predictions[at] for at in range(len(corpus))]
    return corpus.with_columns({**corpus.columns, "predictions": cut})


def _with_recordings(corpus: Corpus, segments: Any, encoding: str | None) -> Corpus:
    segments = os.fspath(segments) if isinstance(segments, os.PathLike) else segments
    names = [segment["wav"] for segment in Segmentation(segments, encoding=encoding).segments]
    if len(names) != len(corpus):
        raise InputError(
            f"The segmentation has {counted(len(names), 'segment')}, but there are "
            f"{counted(len(corpus), 'reference')}. Give one reference for each segment."
        )
    return corpus.with_columns({**corpus.columns, DOCUMENT: names})


def _names(cells: Sequence[Any]) -> list[str]:
    names = ["" if cell is None or cell != cell else str(cell).strip() for cell in cells]
    if "" in names:
        raise InputError(f"Row {names.index('') + 1} names no {DOCUMENT}.")
    return names


def _in_sentences(corpus: Corpus) -> Corpus:
    """From a row for each document, whose sentences are the lines or the entries of a cell."""
    columns: dict[str, list[Any]] = {name: [] for name in (*corpus.columns, DOCUMENT)}
    ids = []
    for at, item in enumerate(corpus.ids):
        row = {name: cells[at] for name, cells in corpus.columns.items()} | {DOCUMENT: item}
        count = len(_sentences(row["references"]))
        for name, cell in row.items():
            cells = _sentences(cell) if name in _BY_SENTENCE else [cell] * count
            if len(cells) != count:
                raise InputError(
                    f"{corpus.label(item)} has {counted(count, 'sentence')} in its references, "
                    f"and {len(cells):,} in its {name}."
                )
            columns[name] += cells
        ids += [f"{item}:{number}" for number in range(1, count + 1)]
    return Corpus(columns, ids)


def _sentences(cell: Any) -> list[Any]:
    if isinstance(cell, str):
        return [line for line in cell.split("\n") if line.strip()] or [""]
    listed = cell.tolist() if hasattr(cell, "tolist") else cell
    return list(listed) if isinstance(listed, list | tuple) and listed else [cell]


def _outputs(output: Column, documents: Sequence[str], *, in_order: bool) -> dict[str, list[Any]]:
    """Each document's parts of the output: by name, else in order."""
    output = settle_document_names(output, set(map(stem, documents)))
    names = _names(output.documents) if output.documents else output.ids or ()
    known = {stem(name): name for name in documents} | {name: name for name in documents}
    owners = [known.get(name) or known.get(stem(name)) for name in names]
    if not any(owners):
        if len(documents) == 1 and output.ids_from != "folder" and not output.documents:
            ids = output.ids or []
            if not in_order and list(ids) != sorted(ids, key=natural_key):
                raise InputError(
                    f"The parts of {output.label} are not in the order of their ids "
                    f"({some(ids, 3)}). Sort them, or give --in-order to join them as they stand."
                )
            return {documents[0]: list(output.cells)}
        if len(output.cells) != len(documents) or (names and len(documents) > 1 and not in_order):
            named = f" ({some(names, 3)})" if names else ""
            raise InputError(
                f"The references have {counted(len(documents), 'document')} "
                f"({some(documents, 3)}), and {output.label} has "
                f"{counted(len(output.cells), 'item')}{named}. "
                "Give a line for each document, in order, or name them alike. --documents says "
                "which document each reference is of."
            )
        names, owners = documents, list(documents)
    if strays := [name for name, owner in zip(names, owners, strict=False) if owner is None]:
        raise InputError(f"These documents of {output.label} have no references: {some(strays)}.")
    parts: dict[Any, list[Any]] = {name: [] for name in documents}
    for owner, cell in zip(owners, output.cells, strict=True):
        parts[owner].append(cell)
    absent = [BadItem(f"has no document in {output.label}")]
    return {name: own or absent for name, own in parts.items()}


def _cut(parts: Sequence[Any], document: Corpus, lang: str | None) -> list[Any]:
    """One prediction for each of the document's sentences, or the reason why there is none."""
    texts = [text for part in parts for text in _sentences(part)] or [""]
    firsts = [
        _sentences(c)[0] if isinstance(c, list) else c for c in document.columns["references"]
    ]
    references = [cell if isinstance(cell, str) else "" for cell in firsts]
    for text in texts:
        if not isinstance(text, str):
            return [text if isinstance(text, BadItem) else BadItem("is not text")] * len(document)
    own = document.columns.get("lang", [None])[0]
    given = own if own and isinstance(own, str) else lang
    code = language_code(given) if given else possible_languages(references)[0]
    code = detect_language(references) if code == UNKNOWN else code
    pieces = [texts[0]]
    for before, text in pairwise(texts):
        # Chinese has no space where a cue ends, but two Latin words there must not become one.
        is_spaced = written_with_spaces(code) or (before[-1:] + text[:1]).isascii()
        pieces.append(f" {text}" if is_spaced else text)
    try:
        return cut_into_sentences("".join(pieces), references, code)
    except BadItem as problem:
        return [problem] * len(document)
