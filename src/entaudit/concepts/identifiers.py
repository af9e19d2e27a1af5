"""The many spellings of one concept's id: URI, CURIE or bare code."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from entaudit.files import floats

# Prefixes from the OBO Foundry's registry. A CURIE with any other prefix has no known page.
_OBO = """
    AGRO APO ARO BFO BSPO BTO CARO CHEBI CHEMINF CHMO CIO CL CLO CMO CVDO DOID DRON ECO ECTO EMAPA
    ENVO FAO FBbi FBbt FBcv FBdv FLOPO FMA FOBI FOODON FYPO GAZ GENEPIO GENO GNO GO HANCESTRO HP
    IAO IDO INO MA MAXO MFOEM MFOMD MI MICRO MMO MOD MONDO MOP MP MPATH MS NBO NCBITaxon NCIT OAE
    OBA OBCS OBI OBIB OGG OGMS OHD OHMI OMIT OMP OMRSE OPL PATO PCO PECO PHIPO PO PPO PR PW RO RS
    RXNO SBO SO STATO SYMP TO TRANS TXPO UBERON UO UPHENO VO VT VTO WBbt WBls WBPhenotype XAO XCO
    XPO ZECO ZFA ZFS ZP
"""
_NCBI = r"(?:www\.)?ncbi\.nlm\.nih\.gov"


class _Vocabulary(NamedTuple):
    prefix: str
    uri: str
    """Followed by a code, this is the concept's usual URI."""
    page: str = ""
    """The start of its public page, where that is not the URI."""
    other_prefixes: tuple[str, ...] = ()
    uri_pattern: str = ""
    bare_pattern: str = ""
    """Codes that corpora write with no prefix, and whose shape tells the vocabulary."""


_VOCABULARIES = [
    _Vocabulary(
        "MESH",
        "http://id.nlm.nih.gov/mesh/",
        page="https://meshb.nlm.nih.gov/record/ui?ui=",
        other_prefixes=("MSH",),
        uri_pattern=rf"(?:{_NCBI}|id\.nlm\.nih\.gov)/mesh/(?:\d{{4}}/|\?term=)?"
        r"|meshb\.nlm\.nih\.gov/record/ui\?ui=",
        bare_pattern=r"[CD]\d{6}(?:\d{3})?",
    ),
    _Vocabulary(
        "UMLS",
        "https://uts.nlm.nih.gov/uts/umls/concept/",
        other_prefixes=("UMLS_CUI", "CUI"),
        uri_pattern=r"uts\.nlm\.nih\.gov/uts/umls/concept/|linkedlifedata\.com/resource/umls/id/",
        bare_pattern=r"C\d{7}",
    ),
    _Vocabulary(
        "Wikidata",
        "http://www.wikidata.org/entity/",
        page="https://www.wikidata.org/wiki/",
        other_prefixes=("wd",),
        uri_pattern=r"(?:www\.)?wikidata\.org/(?:entity|wiki)/",
        bare_pattern=r"Q[1-9]\d*",
    ),
    _Vocabulary(
        "NCBIGene",
        "https://www.ncbi.nlm.nih.gov/gene/",
        other_prefixes=("NCBI Gene", "NCBI_Gene", "GeneID", "Entrez", "EntrezGene"),
        uri_pattern=rf"(?:{_NCBI}|id\.nlm\.nih\.gov)/gene/",
    ),
    _Vocabulary(
        "SNOMEDCT",
        "http://snomed.info/id/",
        other_prefixes=("SNOMED", "SNOMEDCT_US", "SCTID"),
        uri_pattern=r"snomed\.info/id/",
    ),
    _Vocabulary(
        "OMIM",
        "https://omim.org/entry/",
        other_prefixes=("MIM",),
        uri_pattern=r"(?:www\.)?omim\.org/entry/",
    ),
    _Vocabulary("EFO", "http://www.ebi.ac.uk/efo/EFO_", uri_pattern=r"www\.ebi\.ac\.uk/efo/EFO_"),
    _Vocabulary("SWO", "http://www.ebi.ac.uk/swo/SWO_", uri_pattern=r"www\.ebi\.ac\.uk/swo/SWO_"),
    *(_Vocabulary(name, f"http://purl.obolibrary.org/obo/{name}_") for name in _OBO.split()),
]
_TITLES = {
    "CVCL": "Cellosaurus",
    "MESH": "MeSH",
    "NCBIGene": "NCBI Gene",
    "NCBITaxon": "NCBI Taxonomy",
    "SNOMEDCT": "SNOMED CT",
}
_BY_PREFIX = {
    prefix.lower(): vocabulary
    for vocabulary in _VOCABULARIES
    for prefix in (vocabulary.prefix, *vocabulary.other_prefixes)
}
_KNOWN_URI = re.compile(
    "https?://(?:"
    + "|".join(f"(?P<{v.prefix}>{v.uri_pattern})" for v in _VOCABULARIES if v.uri_pattern)
    + r")(?=[A-Za-z]?\d+/?\Z)"
)
_BARE = re.compile(
    "|".join(f"(?P<{v.prefix}>{v.bare_pattern})" for v in _VOCABULARIES if v.bare_pattern)
)
_PREFIXED_URI = re.compile(
    r"https?://(?:purl\.obolibrary\.org/obo/([^/#]+)_|identifiers\.org/([\w.]+)[:/]"
    r"|purl\.bioontology\.org/ontology/(\w+)/)([^/#\s]+)"
)
# Other keys of these vocabularies' concepts. Each pattern's one group is the code.
_ALIASES = {
    "NCBITaxon": rf"""(?:ncbi[ _-]?tax(?:on|onomy|id)?:|tax(?:on|onomy|id):|(?:ncbi:)?(?=txid)
        |//{_NCBI}/(?:datasets/)?taxonomy/(?:Browser/wwwtax\.cgi\?id=)?
        |//purl\.uniprot\.org/taxonomy/)(?:txid)?(\d+)/?""",
    "CVCL": r"""(?:(?:rrid:|cellosaurus:|//(?:www\.)?cellosaurus\.org/
        |//web\.expasy\.org/cellosaurus/)?CVCL[_:]|cellosaurus:)([A-Z\d]{4})""",
}
_ALIAS = re.compile(
    "|".join(f"(?P<{prefix}>{pattern})" for prefix, pattern in _ALIASES.items()),
    re.VERBOSE | re.IGNORECASE,
)
_ALIAS_NAMES = {"cellosaurus": "cvcl", "ncbi_mesh": "mesh"} | dict.fromkeys(
    ("ncbi taxonomy", "ncbi_taxon", "ncbi_taxonomy", "taxonomy", "taxon", "taxid"), "ncbitaxon"
)
# As in identifiers.org/go/GO:0008150, where the code repeats the prefix.
_REPEATED = re.compile(r"(?:obo\.)?([a-z]\w*):(\1)[:_](\w+)", re.IGNORECASE)
# The vocabularies with millions of ids, as their readers spell them. These need no parsing.
_NUMEROUS = re.compile(r"(UMLS|NCBIGene):(C?\d+)")
_ONTOLOGY_URI = re.compile(
    r"http://(?:purl\.obolibrary\.org/obo|www\.ebi\.ac\.uk/\w+)/\w+_[A-Za-z]*\d\w*", re.ASCII
)
_URI = re.compile(r"https?://([^/\s]+)\S*", re.IGNORECASE)
_CURIE = re.compile(r"([A-Za-z][\w. -]*):\s*(\S+)|([A-Za-z]+)_(C?\d+)")
# NCBI numbers MeSH records by spelling the code's letter in ASCII: 68010361 is D010361.
_MESH_NUMBER = re.compile(r"6[78]\d{6}")
_VARIANT = re.compile(r"(?:tmVar:)?[a-z]?\|(?:SUB|DEL|INS|INDEL|DUP|FS|Allele)\|", re.IGNORECASE)
_SPECIES = re.compile("species|taxon|organism", re.IGNORECASE)
_GENE = re.compile("gene|protein", re.IGNORECASE)
# A wiki's title may hold a slash, as AC/DC does.
_NAMED_URI = re.compile(r"(.*?/(?:wiki|resource|page)/|.*//.*[/#](?=.))(.+?)/?")
_PART = re.compile(r"-1|[A-Za-z\d](?:[\w:./#-]*[A-Za-z\d])?")


class Identifier(NamedTuple):
    vocabulary: str
    """As first written, or the usual prefix of a known vocabulary. Empty if there is none."""
    code: str
    style: Literal["uri", "curie", "bare"]
    stem: str
    """What is written before the code."""

    @property
    def key(self) -> str:
        return f"{self.vocabulary.lower()}:{self.code}" if self.vocabulary else self.code


def parse(concept_id: str) -> Identifier:
    text = concept_id.strip()
    written = _as_written(f"https://{text}" if text.startswith("identifiers.org/") else text)
    key = written.key
    if match := _ALIAS.fullmatch(key):
        prefix, code = str(match.lastgroup), match[(match.lastindex or 0) + 1].upper()
    elif match := _REPEATED.fullmatch(key):
        prefix, code, *_ = _as_written(f"{match[2]}:{match[3]}")
    else:
        return written
    return Identifier(prefix, code, written.style, text.rstrip("/")[: -len(code)])


def _as_written(text: str) -> Identifier:
    """Version 1 catalogues are keyed by this, so leave it be, and teach `parse` new spellings."""
    if uri := _URI.fullmatch(text):
        if match := _KNOWN_URI.match(text):
            return _identifier(str(match.lastgroup), text[match.end() :].rstrip("/"), "uri", match)
        if match := _PREFIXED_URI.fullmatch(text):
            return _identifier(match[1] or match[2] or match[3], match[4], "uri", match, 4)
        return Identifier("", "//" + text[uri.start(1) :], "uri", "")  # http and https agree
    if match := _CURIE.fullmatch(text):
        group = match.lastindex or 0
        return _identifier(match[group - 1], match[group], "curie", match, group)
    if match := _BARE.fullmatch(text):
        return Identifier(str(match.lastgroup), text, "bare", "")
    return Identifier("", text, "bare", "")


def _identifier(
    prefix: str, code: str, style: Literal["uri", "curie"], match: re.Match[str], group: int = 0
) -> Identifier:
    if known := _BY_PREFIX.get(prefix.lower()):
        prefix, code = known.prefix, code[:1].upper() + code[1:]
    if prefix == "MESH" and _MESH_NUMBER.fullmatch(code):
        code = chr(int(code[:2])) + code[2:]
    stem = match.string[: match.start(group)] if group else match[0]
    return Identifier(prefix, code, style, stem)


def concept_key(concept_id: str) -> str:
    """A string that is the same for every spelling of one concept's id."""
    return key_and_vocabulary(concept_id)[0]


def key_and_vocabulary(concept_id: str) -> tuple[str, str]:
    if match := _NUMEROUS.fullmatch(concept_id):
        vocabulary = match[1].lower()
        return f"{vocabulary}:{match[2]}", vocabulary
    identifier = parse(concept_id)
    return identifier.key, vocabulary_of(identifier)


def qualified(concept_id: str, vocabulary: str) -> str:
    """A bare code with the prefix of its stated vocabulary, if that is a known one."""
    name = next(iter(stored_vocabularies([vocabulary])))
    code = concept_id.strip()
    if name not in _BY_PREFIX or not code.isalnum() or parse(code).stem:
        return concept_id
    return f"{_BY_PREFIX[name].prefix}:{code}"


def ncbi_vocabulary(label: str) -> str:
    """`ncbigene` or `ncbitaxon`, if a label says which of the two its plain numbers would be."""
    if _SPECIES.search(label):
        return "ncbitaxon"
    return "ncbigene" if _GENE.search(label) else ""


def split_uri(uri: str) -> tuple[str, str]:
    """The address that a vocabulary's URIs share, and the name that follows it, if any."""
    match = _NAMED_URI.fullmatch(uri)
    return (match[1], match[2]) if match else (uri, "")


def ontology_uri(concept_id: str) -> str | None:
    """The URI of a term of an OBO or EBI ontology."""
    identifier = parse(concept_id)
    if known := _BY_PREFIX.get(identifier.vocabulary.lower()):
        uri = known.uri + identifier.code
    else:
        uri = concept_id.strip().replace("https:", "http:", 1)
    return uri if _ONTOLOGY_URI.fullmatch(uri) else None


def stored_keys(concept_id: str) -> list[str]:
    """The keys under which a catalogue may hold an id, in the order in which to try them."""
    keys = [_as_written(concept_id.strip()).key, concept_key(concept_id)]
    # Snapshots before version 4 hold 673 as 673.0. ICD-9 codes end so too, and come first.
    keys.append(floats.as_whole(keys[0]))
    return list(dict.fromkeys(keys))


def stored_vocabularies(names: Iterable[str]) -> list[str]:
    """The names under which a catalogue may hold these vocabularies, in the same order."""
    stored = []
    for name in (name.strip().lower() for name in names):
        known = _BY_PREFIX.get(name)
        stored += [known.prefix.lower()] if known else [_ALIAS_NAMES.get(name, name), name]
    return list(dict.fromkeys(stored))


def vocabulary_of(identifier: Identifier) -> str:
    """The vocabulary's usual name, in lower case. For other URIs, their host."""
    if identifier.vocabulary or identifier.style != "uri":
        return identifier.vocabulary.lower()
    host = identifier.code.split("/")[2].lower().removeprefix("www.")
    return "gbie" if host == "w3id.org" and "/ontology/gutbrain/" in identifier.code else host


def split_composite(concept: str) -> list[str]:
    """The ids in `A|B`, `A+B`, `A;B` or `A,B`. `Canal+` and `Paris,_Texas` are single ids."""
    if _VARIANT.match(concept):
        return [concept.strip()]
    pieces = [piece for piece in map(str.strip, concept.split("|")) if piece]
    return [part for piece in pieces for part in _split_joined(piece)] or [concept.strip()]


def _split_joined(text: str) -> list[str]:
    for separator in "+;,":
        if separator not in text:
            continue
        parts = [part.strip() for part in text.split(separator)]
        if _URI.match(text):
            are_ids = all(map(_URI.fullmatch, parts))
        else:
            numbered = all(re.search(r"\d", part) for part in parts)
            are_ids = all(map(_PART.fullmatch, parts)) and (numbered or separator == "+")
        if are_ids:
            return parts
    return [text]


def public_url(concept_id: str) -> str | None:
    """The http(s) page about a concept, where its id tells of one."""
    identifier = parse(concept_id)
    if identifier.vocabulary == "CVCL" and identifier.code.isalnum():
        return f"https://www.cellosaurus.org/CVCL_{identifier.code}"
    known = _BY_PREFIX.get(identifier.vocabulary.lower())
    if known and identifier.code.isascii() and identifier.code.isalnum():
        return (known.page or known.uri) + identifier.code
    text = concept_id.strip()
    return text if _URI.fullmatch(text) and concept_id.isprintable() else None


def vocabulary_title(concept_id: str, written: str) -> str:
    """The name of an id's vocabulary for a reader, or "" if the id as `written` shows it."""
    vocabulary = parse(concept_id).vocabulary
    title = _TITLES.get(vocabulary, vocabulary)
    return "" if title.replace(" ", "").lower() in written.replace(" ", "").lower() else title


def spell_like(concept_id: str, old_concept: str) -> str:
    """Write a replacement in the style of the concept that it replaces, as far as is known."""
    olds = [parse(part) for part in split_composite(old_concept)]
    spelt, rest = "", concept_id.strip()
    for part in split_composite(rest):
        separator, _, rest = rest.partition(part)
        spelt += separator + _spell(part, olds)
    return spelt + rest


def _spell(concept_id: str, olds: list[Identifier]) -> str:
    new = parse(concept_id)
    if not new.vocabulary:
        return concept_id
    for old in olds:
        if old.vocabulary.lower() == new.vocabulary.lower():
            return _if_same_concept(old.stem + new.code, concept_id)
    old, known = olds[0], _BY_PREFIX.get(new.vocabulary.lower())
    if old.style == new.style:
        return concept_id
    if old.style == "uri":
        return known.uri + new.code if known else concept_id
    curie = f"{new.vocabulary}:{new.code}"
    if old.style == "curie":
        return curie
    # PubTator writes genes and species as plain numbers.
    is_number = not old.vocabulary and floats.as_whole(old.code).isdecimal()
    if is_number and new.vocabulary in ("NCBIGene", "NCBITaxon", "SNOMEDCT"):
        return new.code
    return _if_same_concept(new.code, curie)


def _if_same_concept(spelling: str, concept_id: str) -> str:
    return spelling if concept_key(spelling) == concept_key(concept_id) else concept_id
