from entaudit.annotation.verdicts import Verdict
from entaudit.audit.sessions.review import ReviewSession
from tests.helpers import audit_of


def test_a_links_own_concept_is_not_offered_in_another_spelling(tmp_path):
    (genes := tmp_path / "genes.csv").write_text("id,name\nNCBIGene:673,BRAF\nNCBIGene:9,BRAF2\n")
    rows = [{"id": "a", "mention": "BRAF", "concept": "673", "label": "Gene"}]
    with audit_of(tmp_path, rows, concepts=genes) as audit:
        session = ReviewSession(audit)
        offered = session.candidates("a", Verdict.WRONG, "")["concepts"]
        assert [concept["id"] for concept in offered] == ["NCBIGene:9"]
        assert session.candidates("a", Verdict.WRONG, "NCBIGene:673")["is_listed"]
        assert not session.candidates("a", Verdict.WRONG, "NCBIGene:674")["is_listed"]
