"""The flags of ``speechgauge score`` that ask for a report of the errors."""

import argparse
from collections.abc import Sequence

from speechgauge.core.corpus import Corpus
from speechgauge.core.measurements import Measurements


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def wanted(arguments: argparse.Namespace) -> bool:
    return False


def write(arguments: argparse.Namespace, corpus: Corpus, tables: Sequence[Measurements]) -> None:
    pass
