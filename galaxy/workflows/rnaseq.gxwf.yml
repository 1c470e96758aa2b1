class: GalaxyWorkflow
label: 3'UTR switches from RNA-seq
doc: >-
  Finds the genes whose 3'UTR is shorter or longer in the target than in the reference, and the gene sets that they
  fall in. Each sample is read in a job of its own.
license: MIT
creator:
  - class: Organization
    name: The utrswitch authors
inputs:
  Reference samples:
    type: collection
    collection_type: list
    doc: Aligned reads of the reference condition, one dataset a sample.
  Target samples:
    type: collection
    collection_type: list
    doc: Aligned reads of the condition whose changes are reported.
  Gene annotation:
    type: data
    doc: GTF or GFF3, for the assembly that the reads were aligned to.
  Gene sets:
    type: data
    doc: A GMT file, as from MSigDB or Enrichr.
  Pairing:
    type: string
    default: none
    restrictions: [none, name, order]
    doc: For paired samples, whether a donor's samples have the same name or the same place in both collections.
outputs:
  Report:
    outputSource: report/report
  Switches:
    outputSource: mdfdr/switches
  Browser tracks:
    outputSource: report/tracks
  Enrichment:
    outputSource: enrich/enrichment
  Analysis:
    outputSource: report/results
steps:
  regions:
    doc: Lists the 3' ends of the genes.
    tool_id: utrswitch_regions
    in:
      annotation: Gene annotation
  reference coverage:
    doc: Reads each reference sample once.
    tool_id: utrswitch_coverage
    in:
      reads: Reference samples
  target coverage:
    doc: Reads each target sample once.
    tool_id: utrswitch_coverage
    in:
      reads: Target samples
  plan:
    doc: Checks the samples, and names the two conditions.
    tool_id: utrswitch_plan
    in:
      samples|control|files: reference coverage/coverage
      samples|others_0|files: target coverage/coverage
      samples|analysis: regions/results
      samples|pairs: Pairing
    state:
      samples:
        layout: conditions
        assay: rnaseq
        control:
          reference: control
        others:
          - condition: treated
  changepoint:
    doc: Tests each 3' end for a switch.
    tool_id: utrswitch_changepoint
    in:
      analysis: plan/results
  mdfdr:
    doc: Makes the calls.
    tool_id: utrswitch_mdfdr
    in:
      analysis: changepoint/results
  enrich:
    doc: Tests the gene sets.
    tool_id: utrswitch_enrich
    in:
      source|analysis: mdfdr/results
      sets|gene_sets: Gene sets
    state:
      source:
        kind: analysis
  report:
    doc: Writes the report, figures and tracks.
    tool_id: utrswitch_report
    in:
      analysis: enrich/results
