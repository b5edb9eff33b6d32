"""FLEURS: FLORES sentences read aloud, joined across two languages by sentence id."""

import re
from pathlib import Path
from typing import NamedTuple

from speechgauge.core.corpus import AUDIO_SUFFIXES
from speechgauge.core.errors import InputError, counted, some, warn
from speechgauge.data.fetching import HubSource, fetch_archive, fetch_file, local_folder
from speechgauge.data.recipe import Choice, Part, pick_language
from speechgauge.inputs.formats.table import require_distinct
from speechgauge.inputs.paths import stem, walk
from speechgauge.inputs.text_files import read_lines

LICENCE = "cc-by-4.0"
CREDIT = "Conneau et al. (2022), FLEURS, https://huggingface.co/datasets/google/fleurs"
_CONFIGS = """
    af_za am_et ar_eg as_in ast_es az_az be_by bg_bg bn_in bs_ba ca_es ceb_ph ckb_iq cmn_hans_cn
    cs_cz cy_gb da_dk de_de el_gr en_us es_419 et_ee fa_ir ff_sn fi_fi fil_ph fr_fr ga_ie gl_es
    gu_in ha_ng he_il hi_in hr_hr hu_hu hy_am id_id ig_ng is_is it_it ja_jp jv_id ka_ge kam_ke
    kea_cv kk_kz km_kh kn_in ko_kr ky_kg lb_lu lg_ug ln_cd lo_la lt_lt luo_ke lv_lv mi_nz mk_mk
    ml_in mn_mn mr_in ms_my mt_mt my_mm nb_no ne_np nl_nl nso_za ny_mw oc_fr om_et or_in pa_in
    pl_pl ps_af pt_br ro_ro ru_ru sd_in sk_sk sl_si sn_zw so_so sr_rs sv_se sw_ke ta_in te_in
    tg_tj th_th tr_tr uk_ua umb_ao ur_pk uz_uz vi_vn wo_sn xh_za yo_ng yue_hant_hk zu_za
"""
CONFIGS = _CONFIGS.split()
# A sentence is quoted as in CSV only if it has a mark of its own, which is then doubled.
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)+)"')


class _Recording(NamedTuple):
    sentence: int
    name: str
    text: str


def read_fleurs(source: str, target: str, split: str, choice: Choice) -> Part:
    """One row for each recording in the source language whose sentence the target also has."""
    source, target = (pick_language(name, CONFIGS, "FLEURS") for name in (source, target))
    root = None if choice.data_dir is None else local_folder(choice.data_dir, choice.cache_dir)
    index = _index(source, split, root, choice.cache_dir)
    recordings = _recordings(index)
    others = _recordings(_index(target, split, root, choice.cache_dir))
    translations = {other.sentence: other.text for other in reversed(others)}
    joined = [recording for recording in recordings if recording.sentence in translations]
    if not joined:
        raise InputError(f"{source} and {target} share no sentence in the split {split}.")
    if alone := sorted({recording.sentence for recording in recordings} - set(translations)):
        warn(f"Left out {counted(len(alone), 'sentence')} that {target} lacks: {some(alone)}.")
    if root is None:
        folder = fetch_archive(_source(f"{source}/audio/{split}.tar.gz"), choice.cache_dir)
    else:
        folder = _local_audio(index.parent, split, choice.cache_dir)
    files = {stem(file): str(folder / file) for file in walk(folder, AUDIO_SUFFIXES)}
    if lost := [recording.name for recording in joined if recording.name not in files]:
        raise InputError(f"{folder} lacks {counted(len(lost), 'recording')}: {some(lost)}.")
    rows = [
        {
            "id": recording.name,
            "sentence_id": recording.sentence,
            "reference_audio": files[recording.name],
            "sources": recording.text,
            "references": translations[recording.sentence],
        }
        for recording in joined
    ]
    description = f"FLEURS speech and text in {source}, with translations in {target}."
    return Part(rows, description, LICENCE, CREDIT, split)


def _source(file: str) -> HubSource:
    return HubSource("google/fleurs", f"data/{file}")


def _index(config: str, split: str, root: Path | None, cache_dir: Path | None) -> Path:
    wanted = f"{config}/{split}.tsv"
    if root is None:
        return fetch_file(_source(wanted), cache_dir, _recordings)
    for pattern in (wanted, f"*/{wanted}", f"*/*/{wanted}"):
        found = sorted(root.glob(pattern))
        if len(found) > 1:
            raise InputError(
                f"{root} holds several copies of FLEURS: {some(list(map(str, found)))}. "
                "Give the folder of one as data_dir (--data-dir)."
            )
        if found:
            return found[0]
    raise InputError(
        f"{root} has no data/{wanted}, as FLEURS has. "
        "For FLORES-200's text, also give your speech as speech_dir (--speech-dir)."
    )


def _local_audio(folder: Path, split: str, cache_dir: Path | None) -> Path:
    for name in (f"audio/{split}", f"audio/{split}.tar.gz", split, "audio"):
        if (folder / name).exists():
            return local_folder(folder / name, cache_dir)
    raise InputError(f"{folder} has neither audio/{split}.tar.gz nor audio/{split}/.")


def _recordings(index: Path) -> list[_Recording]:
    """The file has no header. It is no CSV either: any field may hold a lone quote mark."""
    recordings = []
    for number, line in enumerate(read_lines(index), 1):
        if not line.strip():
            continue
        fields = line.split("\t")
        if len(fields) not in (7, 8) or not fields[0].isdecimal() or len(fields[0]) > 9:
            raise InputError(f"{index}, line {number}: not a row of FLEURS: {line[:60]!r}.")
        recordings.append(_Recording(int(fields[0]), stem(fields[1]), _unquoted(fields[2])))
    if not recordings:
        raise InputError(f"{index} has no rows.")
    require_distinct([recording.name for recording in recordings], index)
    return recordings


def _unquoted(sentence: str) -> str:
    """Some languages' files quote their sentences, and others hold them as they are."""
    quoted = _QUOTED.fullmatch(sentence)
    return quoted[1].replace('""', '"') if quoted else sentence
