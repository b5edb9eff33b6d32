"""``speechgauge app``."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from speechgauge.app.serving import build_app, serve
from speechgauge.cli.choosing import choose_metrics
from speechgauge.cli.settings import add_option_arguments, read_options
from speechgauge.core.errors import needs
from speechgauge.core.options.spec import Options
from speechgauge.metrics.registry import list_metrics, scorer_class

_OVERVIEW = "overview"
_CLIPS = Path(__file__).parents[1] / "demo" / "clips"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"a module, or {_OVERVIEW}; else all, in tabs"
    )
    parser.add_argument("--host", default="127.0.0.1", help="where to listen; else on loopback")
    parser.add_argument("--port", type=int, help="else the first free one from 7860")
    add_option_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    serve(app_of(arguments.names, read_options(arguments)), arguments.host, arguments.port)
    return 0


def app_of(names: Sequence[str], options: Options) -> Any:
    names = names or [_OVERVIEW, *list_metrics()]
    scorers = {name: scorer_class(name) for name in names if name != _OVERVIEW}
    with needs("app", "gradio"):
        from speechgauge.app.module_page import ModulePage
        from speechgauge.app.overview_page import OverviewPage

    pages = {
        name: ModulePage(scorers[name], options, _CLIPS).draw
        if name in scorers
        else OverviewPage(
            [*map(scorer_class, list_metrics())], options, _CLIPS, choose_metrics
        ).draw
        for name in names
    }
    return build_app(names[0] if len(pages) == 1 else "speechgauge", pages)
