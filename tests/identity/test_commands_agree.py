"""Seeded properties that tie the commands to each other, on small simulated corpora."""

import random

import pytest

import entaudit
from entaudit.corpus.patch.apply import apply_patch
from entaudit.corpus.source import Source
from entaudit.hints.spec import Hints
from entaudit.sampling.settings import Settings
from entaudit.scoring.corpora import score_corpora
from tests.helpers import finish, read_csv, slow_after, write_csv

EVERY_LINK = Settings(margin=0.001)
CONCEPTS = range(1, 7)
SPELLINGS = {
    "Disease": ["MESH:D00000{}", "D00000{}", "http://id.nlm.nih.gov/mesh/D00000{}", "OMIM:10000{}"],
    "Gene": ["NCBIGene:67{}", "67{}", "https://www.ncbi.nlm.nih.gov/gene/67{}", "GeneID:67{}"],
    "Species": ["NCBITaxon:67{}", "67{}", "NCBI:txid67{}"],
    "Place": [
        "http://dbpedia.org/resource/São_{}",
        "https://en.wikipedia.org/wiki/S%C3%A3o_{}",
        "São {}",
    ],
}
"""For each label, ways to write a concept's number. The catalogue lists the OMIM ids."""
CATALOGUE = [
    {"id": f"MESH:D00000{n}", "name": f"disease {n}", "alt_ids": f"OMIM:10000{n}"} for n in CONCEPTS
]


def simulated_gold(rng):
    """Mentions with the number of their concept. Forms repeat."""
    gold = []
    for document in range(rng.randint(6, 12)):
        for start in range(0, 20 * rng.randint(1, 5), 20):
            label, number = rng.choice(list(SPELLINGS)), rng.choice(CONCEPTS)
            mention = f"{label} {number % 3}"
            place = {"doc_id": f"d{document}", "start": start, "end": start + len(mention)}
            gold.append(place | {"mention": mention, "label": label, "concept": number})
    return gold


def simulated_output(rng, gold, accuracy, missed=0.0):
    """A linker's output on the gold's mentions."""
    return [
        row if rng.random() < accuracy else row | {"concept": rng.choice(CONCEPTS)}
        for row in gold
        if rng.random() >= missed
    ]


def written(path, rows, rng=None):
    """Save links with ids in their usual spelling or, given `rng`, each in any."""

    def spelt(row):
        spellings = SPELLINGS[row["label"]]
        return (rng.choice(spellings) if rng else spellings[0]).format(row["concept"])

    return write_csv(path, [row | {"concept": spelt(row)} for row in rows])


def place(row):
    return row["doc_id"], int(row["start"])


def place_of(link):
    return link.doc_id, link.spans[0][0]


def number_in(concept):
    return int(concept[-1])


def judge_by(gold):
    """An expert who knows the gold, and reads any spelling."""
    right = {place(row): row["concept"] for row in gold}
    return lambda link: "correct" if number_in(link.concept) == right[place_of(link)] else "wrong"


def accuracy(rows, gold):
    right = {place(row): row["concept"] for row in gold}
    return sum(row["concept"] == right[place(row)] for row in rows) / len(rows)


def exact(audit):
    status = audit.status()
    assert status.done
    assert status.low == pytest.approx(status.high)
    return status.estimate


class Commands:
    """Runs commands in a folder of its own, all with one catalogue."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.concepts = folder, write_csv(folder / "concepts.csv", CATALOGUE)

    def new(self, name, corpus, **options):
        folder = self.folder / name
        return entaudit.create_audit(folder, corpus, EVERY_LINK, concepts=self.concepts, **options)

    def score(self, gold, predicted):
        return score_corpora(*(Source(p, concepts=[self.concepts]) for p in (gold, predicted)))


def results_of_every_command(folder, gold, first, second, rng):
    run, found = Commands(folder), {}
    truth, ours, theirs = (
        written(folder / f"{name}.csv", rows, rng)
        for name, rows in {"gold": gold, "first": first, "second": second}.items()
    )
    scored = run.score(truth, ours)
    found["score"] = scored.as_dict(), scored.outcomes
    with run.new("known", ours, hints=Hints(known=truth)) as audit:
        found["known"] = audit.hinted, {place_of(link): e.verdict for link, e in audit.verdicts()}
        worklist = audit.corrections.worklist()
        found["worklist"] = sorted(
            (item.error.link.form, number_in(item.error.link.concept), item.links)
            for item in worklist
        )
        found["concepts"] = sorted(
            (concept.error.link.label, number_in(concept.error.link.concept), concept.links)
            for concept in audit.corrections.concepts()
        )
    with run.new("after", theirs, after=folder / "known") as audit:
        release = audit.release
        found["after"] = release.unchanged, release.relinked, release.added, release.removed
    with run.new("versus", ours, versus=theirs) as audit:
        finish(audit, judge_by(gold))
        found["versus"] = audit.versus.rows
        # The least margin may be met while a shared link, which weighs little, is still unjudged.
        difference = accuracy(first, gold) - accuracy(second, gold)
        assert audit.status().estimate == pytest.approx(difference, abs=2 * EVERY_LINK.margin)
    # Whatever is linked to the concept 1 or 2 gets the concept 6.
    forms = sorted({(row["mention"], row["label"]) for row in first})
    rules = [
        {"form": form, "label": label, "concept": n, "replacement": SPELLINGS[label][0].format(6)}
        for form, label in forms
        for n in (1, 2)
    ]
    rules, fixed = written(folder / "rules.csv", rules, rng), folder / "fixed.csv"
    apply_patch(rules, ours, fixed, concepts=run.concepts)
    found["rules"] = [number_in(row["concept"]) for row in read_csv(fixed)]
    assert found["rules"] == [6 if row["concept"] < 3 else row["concept"] for row in first]
    return found


@pytest.mark.parametrize("seed", slow_after(2, range(12)))
def test_respelling_ids_changes_the_result_of_no_command(tmp_path, seed):
    rng = random.Random(seed)
    gold = simulated_gold(rng)
    first, second = simulated_output(rng, gold, 0.6), simulated_output(rng, gold, 0.7, missed=0.1)
    # Several links at one place must pair by their concepts, and not by how those are spelt.
    second += [row | {"concept": row["concept"] % 6 + 1} for row in second[::7]]
    rng.shuffle(second)
    usual = results_of_every_command(tmp_path / "usual", gold, first, second, None)
    respelt = results_of_every_command(tmp_path / "respelt", gold, first, second, rng)
    assert respelt == usual


@pytest.mark.parametrize("seed", slow_after(2, range(20)))
def test_an_audit_of_every_link_equals_score(tmp_path, seed):
    rng, run = random.Random(seed), Commands(tmp_path)
    gold = simulated_gold(rng)
    output = simulated_output(rng, gold, 0.6, missed=0.2)
    truth, corpus = written(tmp_path / "g.csv", gold, rng), written(tmp_path / "a.csv", output, rng)
    some = written(tmp_path / "some.csv", rng.sample(gold, len(gold) // 2), rng)
    score, found = run.score(truth, corpus), []
    for name, known in {"judged": (), "half known": some, "known": truth}.items():
        with run.new(name, corpus, hints=Hints(known=known)) as audit:
            judged = finish(audit, judge_by(gold))
            assert len(judged) + audit.hinted["known"] == len(output)
            found.append(exact(audit))
    assert len(judged) < len(output) / 10
    assert found == pytest.approx([accuracy(output, gold)] * 3)
    # Where the gold cannot be compared, the last audit asked, and score leaves the link out.
    asked = set(map(place_of, judged))
    compared = [row for row in output if place(row) not in asked]
    assert score.predicted == len(compared)
    assert score.precision == pytest.approx(accuracy(compared, gold))


@pytest.mark.parametrize("seed", slow_after(2, range(20)))
def test_a_comparison_equals_the_difference_of_two_audits(tmp_path, seed):
    rng, run = random.Random(seed), Commands(tmp_path)
    gold = simulated_gold(rng)
    outputs = [simulated_output(rng, gold, 0.6, missed=0.2 * (seed % 2)) for _ in range(2)]
    ours, theirs = (written(tmp_path / f"{n}.csv", rows, rng) for n, rows in enumerate(outputs))
    found = []
    for corpus, options in ((ours, {}), (theirs, {}), (ours, {"versus": theirs})):
        with run.new(f"audit {len(found)}", corpus, **options) as audit:
            finish(audit, judge_by(gold))
            found.append(exact(audit))
    assert found[2] == pytest.approx(found[0] - found[1])
    assert found[2] == pytest.approx(accuracy(outputs[0], gold) - accuracy(outputs[1], gold))
