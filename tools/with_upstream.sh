#!/usr/bin/env bash
# Usage: tools/with_upstream.sh COMMAND...
# Runs the command with SPEECHGAUGE_UPSTREAM_PYTHON set to the Python of .venv-upstream, which is
# built from upstream-requirements.txt on first use, and again when that file changes.
set -euo pipefail

if [ $# -eq 0 ]; then
    echo "Usage: $0 COMMAND..." >&2
    exit 2
fi

root=$(cd "$(dirname "$0")/.." && pwd)
requirements=$root/tools/upstream-requirements.txt
venv=$root/.venv-upstream
built_from=$venv/built-from.txt

(
    # A second caller waits for the first one's build. macOS has no flock.
    if command -v flock >/dev/null; then flock 9; fi
    cmp -s "$requirements" "$built_from" && exit
    echo "Building $venv" >&2
    cd "$root"
    "${PYTHON:-python3}" -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --no-compile --requirement "$requirements" >&2
    sed -n 's/^# no-deps: //p' "$requirements" |
        xargs "$venv/bin/pip" install --quiet --no-compile --no-deps >&2
    cp "$requirements" "$built_from"
) 9<"$0"

export SPEECHGAUGE_UPSTREAM_PYTHON=$venv/bin/python
exec "$@"
