"""The app that scores a whole manifest: ``python spaces/overview.py [--set option=value]``."""

import sys

from speechgauge.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["app", "overview", *sys.argv[1:]]))
