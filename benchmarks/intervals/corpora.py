"""Simulated link tables whose column `verdict` holds the truth."""

import csv

import numpy as np

LABELS = {"Common": 0.7, "Middling": 0.27, "Rare": 0.03}


def simulated(count, accuracy, seed=0):
    """Rows with frequent and rare forms, of which half are right or wrong as a whole.

    A third of the errors are too general. `score` predicts the verdict and `noise` does not.
    `weight` has a long tail.
    """
    random = np.random.default_rng([count, round(1000 * accuracy), seed])
    form = (count ** random.random(count)).astype(int)
    label = random.choice(list(LABELS), count, p=list(LABELS.values()))[form]
    as_a_whole = random.random(count)[form] < 0.5
    proneness = np.where(as_a_whole, random.random(count)[form], random.random(count))
    correct = np.ones(count, dtype=bool)
    correct[proneness.argsort(kind="stable")[: round((1 - accuracy) * count)]] = False
    return [
        {
            "id": f"L{number}",
            "doc_id": f"D{number}",
            "start": 0,
            "end": len(f"form {form[number]}"),
            "mention": f"form {form[number]}",
            "label": label[number],
            "concept": f"C:{form[number]}",
            "verdict": "correct" if right else random.choice(["wrong", "wrong", "too_general"]),
            "score": round(random.normal(1.5 * right), 3),
            "noise": round(random.random(), 3),
            "weight": round(random.lognormal(0, 1.5), 2) + 0.01,
        }
        for number, right in enumerate(correct)
    ]


def mostly_too_general(rows):
    """The same links, with nine errors in ten too general."""
    errors = [row["id"] for row in rows if row["verdict"] != "correct"]
    wrong = set(errors[::10])
    verdicts = {link: "wrong" if link in wrong else "too_general" for link in errors}
    return [row | {"verdict": verdicts.get(row["id"], "correct")} for row in rows]


def with_few_scores(rows, values=5):
    """The same links, with a score that takes only a few values and predicts nothing."""
    return [row | {"score": int(row["noise"] * values) % values} for row in rows]


def changed(rows, mended=0, broken=0, added=0, removed=0, seed=0):
    """Another output on the same documents. Four in five of the added links are correct."""
    random = np.random.default_rng([mended, broken, added, removed, seed])
    shuffled = [rows[row] for row in random.permutation(len(rows))]
    errors = [row["id"] for row in shuffled if row["verdict"] != "correct"]
    right = [row["id"] for row in shuffled if row["verdict"] == "correct"]
    verdicts = dict.fromkeys(errors[:mended], "correct") | dict.fromkeys(right[:broken], "wrong")
    gone = set([row["id"] for row in shuffled if row["id"] not in verdicts][:removed])

    def relinked(row, verdict):
        score = round(random.normal(1.5 * (verdict == "correct")), 3)
        return row | {"concept": f"{row['concept']}{seed}x", "verdict": verdict, "score": score}

    kept = [
        relinked(row, verdicts[row["id"]]) if row["id"] in verdicts else row
        for row in rows
        if row["id"] not in gone
    ]
    new = [
        relinked(row, "wrong" if number % 5 == 0 else "correct")
        | {"id": f"A{seed}-{number}", "start": 50 + 20 * seed, "end": 50 + 20 * seed + row["end"]}
        for number, row in enumerate(shuffled[:added])
    ]
    return kept + new


def easiest(rows, share):
    """The ids of a share of the correct links, those of the commonest forms first."""
    correct = [row for row in rows if row["verdict"] == "correct"]
    correct.sort(key=lambda row: int(row["mention"].split()[1]))
    return {row["id"] for row in correct[: round(share * len(correct))]}


def read(path, columns=()):
    """A real population, whose verdicts are in `correct`, with any further columns."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["concept"]]
    kept = ("id", "doc_id", "start", "end", "mention", "label", "concept", *columns)
    return [
        {name: row[name] for name in kept if name in row}
        | {"verdict": "correct" if row["correct"] == "1" else "wrong"}
        for row in rows
    ]


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
