"""``speechgauge.table``, which does what its command does."""

from pathlib import Path

from speechgauge.api.arguments import as_list
from speechgauge.api.scoring import AnyPath, Names, Runs, _named
from speechgauge.comparing.differences import Design
from speechgauge.comparing.formats import chosen_format
from speechgauge.comparing.systems_table import table_text
from speechgauge.comparing.tabulating import systems_table
from speechgauge.core.errors import warn
from speechgauge.core.files import write_output
from speechgauge.runs.guarding import guard_output


def table(
    runs: Runs,
    *,
    format: str | None = None,
    output: AnyPath | None = None,
    keys: Names = None,
    names: Names = None,
    by: Names = None,
    resample_by: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    common_items: bool = False,
    own_text: bool = False,
    unranked: Names = None,
) -> str:
    """The table for a paper: a row a system, of which the first is the baseline.

    ``format`` is "latex", "markdown", "csv", "json" or "table", which is plain text. Without it,
    the name of the ``output`` file decides. ``by="lang"`` gives columns for each language.
    ``unranked`` names rows, such as the ground truth, that are neither tested nor in bold.
    """
    path = None if output is None else Path(output).expanduser()
    chosen, named = chosen_format(format, path), _named(runs, names)
    guard_output(path, named)
    design = Design.of(
        named[0], as_list(keys), as_list(by), resample_by, own_text, resamples=resamples, seed=seed
    )
    made = systems_table(
        named, design, as_list(names), common_items=common_items, unranked=as_list(unranked)
    )
    for note in made.notes:
        warn(note)
    text = table_text(made, chosen)
    if path:
        write_output(path, text)
    return text
