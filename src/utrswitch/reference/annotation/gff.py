"""GTF and GFF3: finds the transcript and the gene of each exon, CDS and UTR line, whatever the order of lines."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from utrswitch.errors import InputError, listed
from utrswitch.reference.annotation.assembly import TranscriptParts, assemble
from utrswitch.reference.annotation.attributes import (
    decode,
    defects,
    entrez_ids,
    gff3_texts,
    gff3_values,
    gtf_values,
    is_gff3,
    without_comments,
)
from utrswitch.reference.annotation.features import FeatureKind, Features, flags
from utrswitch.reference.transcripts import Annotation, Transcript


class Node(NamedTuple):
    """A gene, transcript or protein line of a GFF3 file."""

    parent: str
    gene_id: str
    gene_name: str
    name: str
    defect: str
    entrez: str
    kind: int
    start: int
    end: int


_ABSENT_GENE = Node("", "", "", "", "", "", FeatureKind.GENE, 0, 0)


@dataclass
class Models:
    """What the lines read so far say. Transcripts get their exons at the end."""

    annotation: Annotation = field(default_factory=lambda: Annotation(""))
    codes: dict[str, int] = field(default_factory=dict)  # index of each transcript, by chromosome, strand and id
    parts: list[TranscriptParts] = field(default_factory=list)
    nodes: dict[str, Node] = field(default_factory=dict)  # by chromosome and id

    def add_parts(self, features: Features, rows: np.ndarray, *ids: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
        """File the rows under their transcripts. Returns each row's transcript, and where new ones first appear."""
        keys = pc.binary_join_element_wise(features.chrom.take(rows), features.strand.take(rows), *ids, "\t")
        keys = keys.dictionary_encode()
        transcripts, codes = self.annotation.transcripts, []
        known = len(transcripts)
        for key in keys.dictionary.to_pylist():
            codes.append(self.codes.setdefault(key, len(transcripts)))
            if codes[-1] == len(transcripts):
                chrom, strand, gene_id, name = key.split("\t", 3)
                transcripts.append(Transcript(name, gene_id, "", chrom, strand, ()))
        owner = np.array(codes, np.int32)[keys.indices.to_numpy()]
        self.parts.append(TranscriptParts(owner, features.kind[rows], features.start[rows], features.end[rows]))
        first = np.unique(owner, return_index=True)[1]
        return owner, first[owner[first] >= known]


def read_gff(path: Path, blocks: Iterable[Features]) -> Annotation:
    models, waiting, types = Models(), [], set[str]()
    annotation = models.annotation
    for features in blocks:
        types |= features.other_types | set(features.type.unique().to_pylist())
        waiting.append(features)
        rows = np.flatnonzero(features.kind < FeatureKind.TRANSCRIPT)
        if not annotation.format and len(rows):
            annotation.format = "GFF3" if is_gff3(features.attributes[rows[0]].as_py()) else "GTF"
        while annotation.format and waiting:
            (_add_gff3 if annotation.format == "GFF3" else _add_gtf)(models, waiting.pop(0))
    if not annotation.format:
        raise InputError(f"{path}: no line is an exon, CDS or UTR, only {listed(sorted(types))}. Give whole genes.")
    dropped = _name_gff3(models) if annotation.format == "GFF3" else _name_gtf(models)
    parts = TranscriptParts(*map(np.concatenate, zip(*models.parts, strict=True)))
    return assemble(annotation, parts.select(~dropped[parts.owner]))


def _add_gtf(models: Models, features: Features) -> None:
    rows = np.flatnonzero(features.kind <= FeatureKind.TRANSCRIPT)
    attributes = features.attributes.take(rows)
    gene_ids, names = gtf_values(attributes, "gene_id"), gtf_values(attributes, "transcript_id")
    owner, first = models.add_parts(features, rows, gene_ids, names)
    telling = np.union1d(first, np.flatnonzero(features.kind[rows] == FeatureKind.TRANSCRIPT))
    rows, attributes = rows[telling], without_comments(attributes.take(telling))
    gene_names = gtf_values(attributes, "gene_name", "gene", "gene_symbol", "ref_gene_name").to_pylist()
    # Up to release 75, Ensembl gave a transcript's biotype as its source.
    found = defects(attributes, features.source.take(rows), features.type.take(rows))
    told = zip(owner[telling].tolist(), gene_names, found, entrez_ids(attributes), strict=True)
    for code, gene_name, defect, entrez in told:
        transcript = models.annotation.transcripts[code]
        transcript.gene_name = transcript.gene_name or gene_name
        transcript.defect = transcript.defect or defect
        if entrez:
            models.annotation.entrez[transcript.gene_id] = entrez


def _name_gtf(models: Models) -> np.ndarray:
    """Settle each transcript's ids, and mark those that have none."""
    transcripts = models.annotation.transcripts
    for transcript in transcripts:
        if transcript.gene_id == transcript.name:
            transcript.gene_id = ""
        transcript.name = transcript.name or transcript.gene_id
    dropped = np.array([not transcript.name for transcript in transcripts], bool)
    models.annotation.skipped["no_id"] += sum(int(dropped[parts.owner].sum()) for parts in models.parts)
    return dropped


def _add_gff3(models: Models, features: Features) -> None:
    rows = np.flatnonzero(features.kind < FeatureKind.TRANSCRIPT)
    attributes = features.attributes.take(rows)
    parents = gff3_values(attributes, "Parent")
    orphan = pc.equal(parents, "")
    if pc.any(orphan).as_py():  # a CDS may stand for itself; the comma marks that, as no id can hold one
        own = pc.binary_join_element_wise("", gff3_values(attributes.filter(orphan), "ID"), ",")
        models.add_parts(features, rows[flags(orphan)], pa.scalar(""), own)
    lists = pc.split_pattern(parents.filter(pc.invert(orphan)), ",")
    rows, ids = rows[~flags(orphan)][pc.list_parent_indices(lists).to_numpy()], pc.ascii_trim(lists.flatten(), " ")
    named = pc.not_equal(ids, "")
    models.add_parts(features, rows[flags(named)], pa.scalar(""), ids.filter(named))
    _add_nodes(models, features, np.flatnonzero(features.kind >= FeatureKind.TRANSCRIPT))


def _add_nodes(models: Models, features: Features, rows: np.ndarray) -> None:
    attributes, types = features.attributes.take(rows), features.type.take(rows)
    keys = pc.binary_join_element_wise(features.chrom.take(rows), gff3_values(attributes, "ID"), "\t")
    nodes = map(
        Node,
        [parent.partition(",")[0] for parent in gff3_values(attributes, "Parent").to_pylist()],
        gff3_texts(attributes, "gene_id", "geneID"),
        gff3_texts(attributes, "gene_name", "gene"),
        gff3_texts(attributes, "Name"),
        defects(attributes, types),
        entrez_ids(attributes),
        *(column[rows].tolist() for column in (features.kind, features.start, features.end)),
    )
    models.nodes.update(zip(keys.to_pylist(), nodes, strict=True))


def _name_gff3(models: Models) -> np.ndarray:
    """Give each transcript its gene and its span, and mark the parents that are no transcripts."""
    transcripts = models.annotation.transcripts
    has_parents = any(not transcript.name.startswith(",") for transcript in transcripts)
    dropped = np.zeros(len(transcripts), bool)
    orphans = np.zeros(len(transcripts), bool)
    spans = []
    for code, transcript in enumerate(transcripts):
        name = transcript.name
        orphans[code] = name == "," or (has_parents and name.startswith(","))
        transcript.name = decode(name.lstrip(","))
        if node := models.nodes.get(f"{transcript.chrom}\t{name}"):
            dropped[code] = node.kind == FeatureKind.PROTEIN
            if node.kind == FeatureKind.TRANSCRIPT:
                spans.append((code, node.kind, node.start, node.end))
            transcript.defect = node.defect
            transcript.gene_id, transcript.gene_name = _gene(models.nodes, transcript.chrom, name, node)
            if entrez := node.entrez or models.nodes.get(f"{transcript.chrom}\t{node.parent}", node).entrez:
                models.annotation.entrez[transcript.gene_id] = entrez
        transcript.chrom = decode(transcript.chrom)
    models.annotation.skipped["no_id"] += sum(int(orphans[parts.owner].sum()) for parts in models.parts)
    owner, kind, start, end = np.array(spans, np.int64).reshape(-1, 4).T
    models.parts.append(TranscriptParts(owner.astype(np.int32), kind.astype(np.int8), start, end))
    return dropped | orphans


def _gene(nodes: dict[str, Node], chrom: str, key: str, node: Node) -> tuple[str, str]:
    """The id and name at the top of a transcript's line of parents."""
    gene_id, gene_name, top = node.gene_id, node.gene_name, node
    for _ in range(4):  # gene, primary transcript, mature RNA; the bound also ends a cycle
        above = nodes.get(f"{chrom}\t{top.parent}")
        if not top.parent or (top.kind == FeatureKind.GENE and not above):  # a gene's parent may be an operon
            break
        key, top = top.parent, above or _ABSENT_GENE
    if top is node and node.kind != FeatureKind.GENE:
        return gene_id, gene_name
    return top.gene_id or gene_id or decode(key), top.gene_name or gene_name or top.name
