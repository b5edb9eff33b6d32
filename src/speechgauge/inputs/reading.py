"""The way in: from what a user names to a corpus for each system."""

from collections.abc import Callable
from dataclasses import replace

from speechgauge.audio.cells import with_files_found
from speechgauge.core.corpus import Corpus
from speechgauge.core.errors import OptionError
from speechgauge.core.options import Options
from speechgauge.inputs.assembling import read_files
from speechgauge.inputs.keyword_column import with_keyword_column
from speechgauge.inputs.meetings import is_meeting, read_meeting
from speechgauge.inputs.nist_corpus import is_nist, read_nist
from speechgauge.inputs.sources import Reading, Sources
from speechgauge.inputs.traces import read_traces
from speechgauge.inputs.upload import current_upload


def read_systems(
    sources: Sources, options: Options, say: Callable[[str], None]
) -> dict[str, Reading]:
    """Each system's corpus, by its name. That is empty where the input holds just one."""
    has_other_outputs = sources.of("audio") or sources.of("predictions") or sources.traces
    if sources.takes and (sources.manifest is None or has_other_outputs):
        raise OptionError(
            "--takes needs one table that has the outputs of all the takes. Score takes that are "
            "in separate files as separate runs, and give them one name in `speechgauge table`."
        )
    if sources.traces is not None:
        readings = {"": read_traces(sources, options)}
    elif is_meeting(sources):
        readings = {"": read_meeting(sources)}
    elif is_nist(sources):
        readings = {"": read_nist(sources, options, say)}
    else:
        readings = read_files(sources, options)

    def completed(corpus: Corpus) -> Corpus:
        upload = current_upload()
        corpus = upload.with_files_marked(corpus) if upload else with_files_found(corpus)
        return with_keyword_column(corpus, sources)

    return {name: replace(own, corpus=completed(own.corpus)) for name, own in readings.items()}
