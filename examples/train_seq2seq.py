"""Fine-tune t5-small on a few sentences, choosing the best checkpoint by character error rate.

python examples/train_seq2seq.py OUTPUT_DIR
"""

import sys

from datasets import Dataset
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)

import speechgauge
from speechgauge.trainer import ScoreDirectionCallback, make_compute_metrics

MODEL = "google-t5/t5-small"
METRICS = ["cjk_bleu", "error_rate"]
PAIRS = {
    "The house is wonderful.": "Das Haus ist wunderbar.",
    "I would like a cup of tea.": "Ich hätte gern eine Tasse Tee.",
    "Our train leaves in ten minutes.": "Unser Zug fährt in zehn Minuten ab.",
    "Thank you.": "Danke.",
}


def build_trainer(output_dir):
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForSeq2SeqLM.from_pretrained(MODEL)
    sources = [f"translate English to German: {sentence}" for sentence in PAIRS]
    dataset = Dataset.from_dict(dict(tokenizer(sources, text_target=list(PAIRS.values()))))
    evaluation = speechgauge.combine(METRICS, lang="de")
    return Seq2SeqTrainer(
        model=model,
        args=Seq2SeqTrainingArguments(
            output_dir,
            max_steps=2,
            per_device_eval_batch_size=2,
            eval_strategy="steps",
            eval_steps=1,
            save_strategy="best",
            save_only_model=True,
            save_total_limit=1,
            metric_for_best_model="cer",
            load_best_model_at_end=True,
            predict_with_generate=True,
            generation_max_length=20,
            dataloader_pin_memory=False,
            report_to="none",
        ),
        train_dataset=dataset,
        eval_dataset=dataset,
        data_collator=DataCollatorForSeq2Seq(tokenizer, model),
        compute_metrics=make_compute_metrics(tokenizer, evaluation, references=PAIRS.values()),
        callbacks=[ScoreDirectionCallback()],
    )


def keep_run(trainer, folder):
    """Scores the model's outputs into a run folder, for a table or a report."""
    ids = trainer.predict(trainer.eval_dataset).predictions
    tokenizer = trainer.data_collator.tokenizer
    ids[ids == -100] = tokenizer.pad_token_id
    texts = tokenizer.batch_decode(ids, skip_special_tokens=True)
    data = {"predictions": texts, "references": list(PAIRS.values())}
    speechgauge.score(data, METRICS, lang="de", output=folder, overwrite=True)


if __name__ == "__main__":
    trainer = build_trainer(sys.argv[1])
    keep_run(trainer, f"{sys.argv[1]}/before")
    trainer.train()
    print("Best CER:", trainer.state.best_metric)
    keep_run(trainer, f"{sys.argv[1]}/after")
