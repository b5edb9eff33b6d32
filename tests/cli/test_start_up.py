import subprocess
import sys


def test_the_command_starts_without_the_normalisers():
    module = "speechgauge.text.normalise.normalisers"
    code = f"import sys, speechgauge.cli.score; print({module!r} in sys.modules)"
    finished = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert finished.stdout.strip() == b"False"
