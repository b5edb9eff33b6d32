"""The modules' demos: ``python spaces/modules.py [NAME...] [--set option=value]``."""

import sys

from speechgauge.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["app", *sys.argv[1:]]))
