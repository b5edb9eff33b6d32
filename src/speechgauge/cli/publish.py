"""``speechgauge publish``."""

import argparse
import sys
from pathlib import Path

from speechgauge.core.errors import OptionError
from speechgauge.hub.building import build_space, check_destination, write_space
from speechgauge.hub.exported import dataset_files
from speechgauge.hub.uploading import (
    TAG,
    check_repository_name,
    connect,
    publish_dataset,
    publish_space,
)
from speechgauge.metrics.registry import list_metrics

# Stands in the cards of a build that was given no organisation.
_PLACEHOLDER = "ORG"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="the modules; else all of them")
    parser.add_argument("--org", help="the user or organisation that owns the repositories")
    parser.add_argument("--private", action="store_true", help="make new repositories private")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--build-only", type=Path, metavar="DIR", help="write DIR/NAME/, and upload nothing"
    )
    instead.add_argument(
        "--dataset", type=Path, metavar="DIR", help="upload an exported data set, named as DIR is"
    )
    parser.add_argument(
        "--allow-unlicensed", action="store_true", help="upload a data set that states no licence"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.org is None and arguments.build_only is None:
        raise OptionError("Give --org, the user or organisation to publish under.")
    if arguments.dataset is not None:
        _publish_dataset(arguments)
    else:
        _publish_modules(arguments)
    return 0


def _publish_modules(arguments: argparse.Namespace) -> None:
    org = _PLACEHOLDER if arguments.org is None else arguments.org
    # All are built before any is written, so that a wrong name leaves nothing half done.
    spaces = {name: build_space(name, org) for name in arguments.names or list_metrics()}
    for name in spaces:
        check_repository_name(f"{org}/{name}")
        if arguments.build_only is not None:
            check_destination(arguments.build_only / name)
    if arguments.build_only is not None:
        for name, files in spaces.items():
            write_space(files, arguments.build_only / name)
            _report(f"{arguments.build_only / name}: built, {len(files)} files")
        return
    api = connect()
    for name, files in spaces.items():
        changed = publish_space(api, f"{org}/{name}", files, private=arguments.private)
        outcome = f"published as {TAG}" if changed else f"unchanged, {TAG}"
        _report(f"{api.endpoint}/spaces/{org}/{name}: {outcome}")


def _publish_dataset(arguments: argparse.Namespace) -> None:
    if arguments.names:
        raise OptionError("--dataset uploads one data set, and takes no names of modules.")
    files = dataset_files(arguments.dataset, allow_unlicensed=arguments.allow_unlicensed)
    repo = f"{arguments.org}/{arguments.dataset.resolve().name}"
    check_repository_name(repo)
    api = connect()
    changed = publish_dataset(api, repo, files, private=arguments.private)
    _report(f"{api.endpoint}/datasets/{repo}: {'published' if changed else 'unchanged'}")


def _report(line: str) -> None:
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()
