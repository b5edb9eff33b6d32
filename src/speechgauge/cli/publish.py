"""``speechgauge publish``."""

import argparse
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from speechgauge.app.serving import OVERVIEW
from speechgauge.core.errors import OptionError, warn
from speechgauge.hub.building import Files, build_space, changes_in, repository, write_space
from speechgauge.hub.pages import SDKS
from speechgauge.hub.uploading import (
    PaidPlanError,
    check_repository_name,
    connect,
    dataset_files,
    publish_dataset,
    publish_space,
)
from speechgauge.metrics.registry import list_metrics

# Stands in the cards of a build that was given no organisation.
_PLACEHOLDER = "ORG"
_FALLING_BACK = (
    "New Spaces will be static instead. evaluate.load works the same with them, and they show "
    "the card in place of the demo."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"a module, or {OVERVIEW}; else all of them"
    )
    parser.add_argument("--org", help="the user or organisation that owns the repositories")
    parser.add_argument(
        "--sdk", choices=SDKS, help="the kind of Space; else gradio if the plan allows, or static"
    )
    parser.add_argument("--private", action="store_true", help="make new repositories private")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace your own files where names clash"
    )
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
        _publish_spaces(arguments)
    return 0


def _publish_spaces(arguments: argparse.Namespace) -> None:
    org = _PLACEHOLDER if arguments.org is None else arguments.org
    names = arguments.names or [*list_metrics(), OVERVIEW]
    for name in names:
        check_repository_name(repository(name, org))
    # All are built before any is written, so that a wrong name leaves nothing half done.
    spaces = {name: build_space(name, org, arguments.sdk or "gradio") for name in names}
    if arguments.build_only is None:
        _upload({repository(name, org): files for name, files in spaces.items()}, arguments)
        return
    for name, files in spaces.items():
        changes_in(arguments.build_only / name, files, overwrite=arguments.overwrite)
    for name, files in spaces.items():
        write_space(files, arguments.build_only / name, overwrite=arguments.overwrite)
        _report(f"{arguments.build_only / name}: built, {len(files)} files")


def _upload(spaces: Mapping[str, Files], arguments: argparse.Namespace) -> None:
    api, sdk, asked = connect(), arguments.sdk or "gradio", arguments.sdk is not None
    publish = partial(
        publish_space, api, convert=asked, private=arguments.private, overwrite=arguments.overwrite
    )
    for repo, files in spaces.items():
        try:
            published = publish(repo, files, sdk)
        except PaidPlanError as refusal:
            if sdk == "static":
                raise
            if asked:
                raise PaidPlanError(f"{refusal} `--sdk static` is free.") from refusal
            warn(f"{refusal} {_FALLING_BACK}")
            sdk = "static"
            published = publish(repo, files, sdk)
        kind = " (static)" if published.sdk == "static" else ""
        _report(f"{api.endpoint}/spaces/{repo}: {published.outcome}{kind}")


def _publish_dataset(arguments: argparse.Namespace) -> None:
    if arguments.names or arguments.sdk:
        raise OptionError("--dataset uploads one data set, and takes no names of modules or --sdk.")
    files = dataset_files(arguments.dataset, allow_unlicensed=arguments.allow_unlicensed)
    repo = f"{arguments.org}/{arguments.dataset.resolve().name}"
    check_repository_name(repo)
    api = connect()
    changed = publish_dataset(
        api, repo, files, private=arguments.private, overwrite=arguments.overwrite
    )
    _report(f"{api.endpoint}/datasets/{repo}: {'published' if changed else 'unchanged'}")


def _report(line: str) -> None:
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()
