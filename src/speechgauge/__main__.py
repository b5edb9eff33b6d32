import sys

from speechgauge.cli.main import main

sys.exit(main())
