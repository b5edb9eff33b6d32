"""Reading a manifest of a million lines takes ten times as long as a tenth of it.

Usage: python benchmarks/reading.py [ROWS]
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from timing import figure, heading, timed

HEADER = ("id", "audio", "text", "speaker")
# Each process times the reading alone, without its imports.
CLOCKED = """
import csv, json, sys, time
from speechgauge.inputs.columns.column_files import read_column_file
from speechgauge.inputs.pairing.joining import pair_columns
from speechgauge.inputs.columns.manifest import manifest_columns, read_manifest
path, start = sys.argv[1], time.process_time()
rows = len({})
print(rows, time.process_time() - start)
"""
OURS = "read_manifest(path)"
PAIRED = "pair_columns([*manifest_columns(path), read_column_file(path + '.hyp', 'predictions')])"
PEERS = {
    "tsv": "list(csv.DictReader(open(path, encoding='utf-8'), delimiter='\\t'))",
    "csv": "list(csv.DictReader(open(path, encoding='utf-8')))",
    "jsonl": "list(map(json.loads, open(path, encoding='utf-8')))",
}


def write_manifest(path, count):
    rows = (
        (f"utt{at}", f"clips/{at}.wav", f"今天是第{at}天, 天气很好。", f"s{at % 97}")
        for at in range(count)
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            records = (dict(zip(HEADER, row, strict=True)) for row in rows)
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        else:
            writer = csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t")
            writer.writerow(HEADER)
            writer.writerows(rows)
    outputs = "".join(f"utt{at} 天气很好\n" for at in reversed(range(count)))
    Path(f"{path}.hyp").write_text(outputs, encoding="utf-8")


def cost(expression, path, count):
    finished = timed(sys.executable, "-c", CLOCKED.format(expression), path)
    rows, seconds = finished.output.split()
    assert int(rows) == count
    return float(seconds), finished.peak_mb


def compare(name, expression, paths):
    (small, _), (large, peak) = (cost(expression, path, count) for count, path in paths.items())
    figure(f"{name}: CPU time", large, "s")
    figure(f"{name}: against a tenth of the rows", large / small, "x", "about 10")
    figure(f"{name}: peak memory", peak, "MB")
    return large


def main(count):
    heading(f"Reading a manifest of {count:,} rows")
    for kind, peer in PEERS.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = {rows: Path(folder, f"{rows}.{kind}") for rows in (count // 10, count)}
            for rows, path in paths.items():
                write_manifest(path, rows)
            ours, theirs = compare(kind, OURS, paths), cost(peer, paths[count], count)[0]
            figure(f"{kind}: against the standard library's bare parse", ours / theirs, "x")
            if kind == "tsv":
                compare("tsv, paired by id with outputs in reverse", PAIRED, paths)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
