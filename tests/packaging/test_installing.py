"""The project as a user installs it, away from the checkout."""

import json
import subprocess
import sys

import pytest

from support.samples import ROOT

pytestmark = pytest.mark.packaging


def run(*command, cwd=None, check=True):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr[-3000:]
    return done


def install(folder, requirement):
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet"]
    run(*pip, "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)


def test_a_wheel_without_extras_and_then_a_git_url_with_all(tmp_path):
    environment = tmp_path / "environment"
    command, python = environment / "bin/speechgauge", environment / "bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    install(environment, wheel)

    assert run(python, "-c", "import torch", check=False).returncode
    base = run(command, "demo", cwd=tmp_path, check=False)
    assert (base.returncode, "cer_reading" in base.stdout) == (1, True)
    assert "'speech' extra" in base.stderr
    assert "Traceback" not in base.stderr
    script = (
        "import json, speechgauge as s; [s.load(name) for name in s.list_metrics()];"
        "print(json.dumps(s.load('cjk_rouge').compute(predictions=['你好'], references=['你好'])))"
    )
    assert json.loads(run(python, "-c", script, cwd=tmp_path).stdout)["rouge1"] == 1
    run(command, "publish", "--org", "example", "--build-only", "spaces", "cjk_bleu", cwd=tmp_path)
    assert (tmp_path / "spaces/cjk_bleu/README.md").is_file()

    install(environment, f"speechgauge[speech] @ {wheel.as_uri()}")
    assert "wer_consistency" in run(command, "demo", cwd=tmp_path).stdout

    run(sys.executable, "-m", "pip", "--python", python, "uninstall", "--yes", "speechgauge")
    # pip 23 refuses a URL without a host.
    install(environment, f"speechgauge[all] @ git+file://localhost{ROOT}")
    assert "speaker_sim" in run(command, "demo", "--output", "again", cwd=tmp_path).stdout
    assert (tmp_path / "again/report.html").is_file()
