"""Train a small denoiser, choosing the best checkpoint by how well Whisper understands its output.

python examples/train_audio.py OUTPUT_DIR
torchrun --nproc-per-node 2 --master-addr 127.0.0.1 examples/train_audio.py OUTPUT_DIR
"""

import csv
import sys
from importlib.resources import files

import soundfile
import torch
from transformers import Trainer, TrainingArguments

import speechgauge
from speechgauge.trainer import AudioEvaluationCallback

CLIPS = files("speechgauge") / "demo" / "clips"
RATE = 16_000


class Denoiser(torch.nn.Module):
    """One filter, which starts as silence."""

    def __init__(self):
        super().__init__()
        self.filter = torch.nn.Conv1d(1, 1, 9, padding=4, bias=False)
        torch.nn.init.zeros_(self.filter.weight)

    def forward(self, noisy, labels=None):
        output = self.filter(noisy[:, None])[:, 0]
        if labels is None:
            return output
        return {"loss": torch.nn.functional.mse_loss(output, labels)}


def load_examples():
    noise = torch.Generator().manual_seed(0)
    examples = []
    for row in csv.DictReader((CLIPS / "manifest.tsv").read_text().splitlines(), delimiter="\t"):
        clean = torch.from_numpy(soundfile.read(str(CLIPS / row["audio"]), dtype="float32")[0])
        noisy = clean + 0.01 * torch.randn(len(clean), generator=noise)
        examples.append({"noisy": noisy, "clean": clean, "text": row["text"]})
    return examples[:3]


def generate(model, examples):
    device = next(model.parameters()).device
    return [(RATE, model(example["noisy"][None].to(device))[0]) for example in examples]


def build_trainer(output_dir):
    examples = load_examples()
    crops = [{"noisy": e["noisy"][:RATE], "labels": e["clean"][:RATE]} for e in examples]
    trainer = Trainer(
        model=Denoiser(),
        args=TrainingArguments(
            output_dir,
            max_steps=2,
            learning_rate=0.05,
            eval_strategy="steps",
            eval_steps=1,
            save_steps=1,
            metric_for_best_model="wer_consistency",
            load_best_model_at_end=True,
            use_cpu=not torch.cuda.is_available(),
            report_to="none",
        ),
        train_dataset=crops,
        eval_dataset=crops,
    )
    evaluation = speechgauge.combine(
        ["cer_consistency", "duration_ratio"], lang="en", asr_model="openai/whisper-tiny"
    )
    rows = [{**example, "reference_audio": (RATE, example["clean"])} for example in examples]
    AudioEvaluationCallback(generate, rows, evaluation, generate_batch_size=1).attach(trainer)
    return trainer


if __name__ == "__main__":
    trainer = build_trainer(sys.argv[1])
    trainer.train()
    print("Best WER:", trainer.state.best_metric)
