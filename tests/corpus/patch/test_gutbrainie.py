import json
import random

import pytest

TITLE = "gut gut pain ache"
SPANS = [(0, 2, "anatomy", "G"), (4, 6, "anatomy", "G"), (8, 11, "DDF", "P"), (13, 16, "DDF", "Q")]
PAIRS = [(0, 2), (1, 2), (0, 3)]
FIELDS = ("subject_uri", "subject_label", "predicate", "object_uri", "object_label")


def document(uris, concept_level):
    entities = [
        {"start_idx": first, "end_idx": last, "location": "title"}
        | {"text_span": TITLE[first : last + 1], "label": label, "uri": uri}
        for (first, last, label, _), uri in zip(SPANS, uris, strict=True)
    ]
    relations = [
        {f"subject_{name}": value for name, value in entities[a].items()}
        | {"predicate": "has"}
        | {f"object_{name}": value for name, value in entities[b].items()}
        for a, b in PAIRS
    ]
    return {
        "metadata": {"title": TITLE, "abstract": "Röttger", "year": 2022},
        "entities": entities,
        "relations": relations,
        "mention_level_relations": [{"subject_text_span": "gut", "object_text_span": "pain"}],
        "concept_level_relations": [
            dict(zip(FIELDS, (a, "anatomy", "has", b, "DDF"), strict=True))
            for a, b in concept_level
        ],
    }


@pytest.mark.parametrize(
    ("uris", "concept_level", "indent"),
    [
        ("GGPQ", ["GP", "GQ"], 4),
        ("GXPQ", ["GP", "XP", "GQ"], 4),  # one of two mentions changes, so the entry splits
        ("GXPQ", ["GP", "XP", "GQ"], None),
        ("XXPQ", ["XP", "XQ"], 2),
        ("GGQQ", ["GQ"], 4),  # two entries become one
        ("GGQP", ["GQ", "GP"], 4),  # a swap
        (["G", "G", "P", "NIL"], ["GP"], 4),
        (["NIL", "NIL", "P", "Q"], [], 4),
    ],
)
def test_relations_follow_their_entities(tmp_path, patched, links_of, uris, concept_level, indent):
    original, corpus = document("GGPQ", ["GP", "GQ"]), tmp_path / "a.json"
    corpus.write_text(json.dumps({"1": original, "2": original}, indent=indent))
    links = sorted((link for link in links_of(corpus) if link.doc_id == "2"), key=lambda x: x.spans)
    rows = [(link.link_id, link.concept, uri) for link, uri in zip(links, uris, strict=True)]
    expected = json.dumps({"1": original, "2": document(uris, concept_level)}, indent=indent)
    assert patched(corpus, rows).read_text() == expected


def test_concept_level_relations_follow_without_the_others(tmp_path, patched, links_of):
    corpus = tmp_path / "a.json"
    corpus.write_text(json.dumps({"1": document("GGPQ", ["GP", "GQ"]) | {"relations": []}}))
    rows = [(link.link_id, "P", "X") for link in links_of(corpus) if link.concept == "P"]
    expected = {"1": document("GGXQ", ["GX", "GQ"]) | {"relations": []}}
    assert json.loads(patched(corpus, rows).read_text()) == expected


@pytest.mark.parametrize("name", ["dev.json", "train_platinum.json", "predicted_entities_dev.json"])
def test_an_empty_patch_reproduces_a_real_file(data, patched, name):
    corpus = data / "gutbrainie" / name
    assert patched(corpus, []).read_bytes() == corpus.read_bytes()


def test_an_audit_of_the_table_patches_the_real_json(data, patched, links_of):
    folder, rng = data / "gutbrainie", random.Random(0)
    links = links_of(folder / "dev_entities.csv", documents=[folder / "articles_dev.json"])
    choices = ["NIL", *(link.concept for link in links[::200])]
    new = {link.link_id: rng.choice(choices) for link in rng.sample(links, 300)}
    rows = [(x.link_id, x.concept, new[x.link_id]) for x in links if x.link_id in new]
    expected = {x.link_id: new.get(x.link_id, x.concept) for x in links}
    for name in ("dev_entities.csv", "dev_entities.txt", "dev.json"):
        out = patched(folder / name, rows)
        now = {link.link_id: link.concept for link in links_of(out)}
        assert now == {key: uri for key, uri in expected.items() if uri != "NIL"}
    before = json.loads((folder / "dev.json").read_text())
    for doc_id, after in json.loads(out.read_text()).items():
        uris = {(e["location"], e["start_idx"], e["end_idx"]): e["uri"] for e in after["entities"]}
        for relation in after["relations"]:
            for end in ("subject_", "object_"):
                place = tuple(relation[end + x] for x in ("location", "start_idx", "end_idx"))
                assert relation[end + "uri"] == uris[place]
        implied = {tuple(map(relation.get, FIELDS)) for relation in after["relations"]}
        listed = [tuple(entry.values()) for entry in after["concept_level_relations"]]
        assert sorted(listed) == sorted(entry for entry in implied if "NIL" not in entry)
        for key in ("metadata", "mention_level_relations"):
            assert after[key] == before[doc_id][key]
