"""Speed and memory of both taggers on one thread: a whole run on 20% of CoNLL-2003, then tagging.

Rates are per CPU second. Training's includes its dev checks and TMN's first stage, and tagging's
includes turning the tokens into features. Each tagger runs in a process of its own.
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("ENTAUDIT_DATA", Path(__file__).parents[2] / "shared" / "data")) / "ner"


def measure(model):
    import torch

    from entaudit.ner import read_sentences, score_tags, train_tagger

    torch.set_num_threads(1)
    conll = DATA / "conll2003"
    start = time.process_time()
    trained = train_tagger(
        conll / "train.txt",
        conll / "dev.txt",
        model=model,
        triggers=conll / "trigger_20.txt",
        fraction=0.2,
        vectors=DATA / "glove.6B.50d.subset.txt.gz",
        device="cpu",
    )
    training = trained.sentences * len(trained.history) / (time.process_time() - start)
    test = read_sentences(conll / "test.txt")
    start = time.process_time()
    tags = trained.tagger.tag([sentence.tokens for sentence in test])
    tagging = len(test) / (time.process_time() - start)
    minutes = time.process_time() / 60
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    f1 = score_tags([sentence.tags for sentence in test], tags).f1
    print(
        f"{model}: training {training:,.0f} sentences/s, tagging {tagging:,.0f} sentences/s, "
        f"whole run {minutes:.1f} core-minutes, peak {gigabytes:.2f} GB, test F1 {100 * f1:.2f}"
    )
    return training >= 500 and tagging >= 3000 and minutes < 10 and gigabytes < 1.5


def main():
    if not DATA.is_dir():
        print("Skipped: the real corpora are absent; set ENTAUDIT_DATA to their folder.")
        return 0
    if len(sys.argv) > 1:
        return 0 if measure(sys.argv[1]) else 1
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    commands = [[sys.executable, __file__, model] for model in ("blstm-crf", "tmn")]
    return max(subprocess.run(command, env=environment).returncode for command in commands)


if __name__ == "__main__":
    sys.exit(main())
