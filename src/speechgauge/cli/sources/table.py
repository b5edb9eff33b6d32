"""The sources of input. Each has ``add_arguments``, ``applies`` and ``read``."""

import argparse

from speechgauge.cli.sources import files, nist, traces
from speechgauge.cli.sources.request import Request
from speechgauge.core.options.spec import Options

# The first that applies reads the input.
_SOURCES = (traces, nist, files)


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    for source in reversed(_SOURCES):
        source.add_arguments(parser)


def read_request(arguments: argparse.Namespace, options: Options) -> Request:
    source = next(source for source in _SOURCES if source.applies(arguments))
    return source.read(arguments, options)
