import subprocess
import sys


def test_the_command_starts_without_the_normalisers():
    code = "import sys, speechgauge.cli.score; print('speechgauge.text.normalisers' in sys.modules)"
    finished = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert finished.stdout.strip() == b"False"
