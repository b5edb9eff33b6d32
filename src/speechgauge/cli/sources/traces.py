import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def applies(arguments: argparse.Namespace) -> bool:
    return False
