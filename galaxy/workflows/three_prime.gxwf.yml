class: GalaxyWorkflow
label: 3'UTR switches from 3'-end reads
doc: Finds poly(A) sites, tests their expression, and finds the genes that switch between them. Each sample is read in
  a job of its own.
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
  Genome sequence:
    type: data
    doc: FASTA, to remove sites that come from internal priming.
  Pairing:
    type: string
    default: none
    restrictions:
    - none
    - name
    - order
    doc: For paired samples, whether a donor's samples have the same name or the same place in both collections.
outputs:
  Report:
    outputSource: report/report
  Switches:
    outputSource: mdfdr/switches
  Browser tracks:
    outputSource: report/tracks
  Sites:
    outputSource: sites/sites
  mBeta test:
    outputSource: mbeta/mbeta
  Analysis:
    outputSource: report/results
steps:
  regions:
    doc: Lists the 3' ends of the genes.
    tool_id: utrswitch_regions
    tool_version: 0.2.0+galaxy0
    in:
      annotation: Gene annotation
  reference coverage:
    doc: Reads each reference sample once.
    tool_id: utrswitch_coverage
    tool_version: 0.2.0+galaxy0
    in:
      reads: Reference samples
    state:
      minus: null
      references:
        fasta: null
        chrom_aliases: null
      reading:
        drop_duplicates: false
        keep_multimapped: false
        ignore_umis: false
  target coverage:
    doc: Reads each target sample once.
    tool_id: utrswitch_coverage
    tool_version: 0.2.0+galaxy0
    in:
      reads: Target samples
    state:
      minus: null
      references:
        fasta: null
        chrom_aliases: null
      reading:
        drop_duplicates: false
        keep_multimapped: false
        ignore_umis: false
  plan:
    doc: Checks the samples, and names the two conditions.
    tool_id: utrswitch_plan
    tool_version: 0.2.0+galaxy0
    in:
      samples|control|files: reference coverage/coverage
      samples|others_0|files: target coverage/coverage
      samples|analysis: regions/results
      samples|pairs: Pairing
    state:
      samples:
        layout: conditions
        control:
          reference: control
        others:
        - condition: treated
        assay: 3prime
        strandedness: auto
      annotation: null
      references:
        skip_assembly_check: false
        force_assay: false
        force_strandedness: false
        ignore_library_types: false
        chrom_aliases: null
      site_options:
        cluster_radius: 20
        max_downstream: 5000
      gathering:
        transcript_counts: auto
  sites:
    doc: Finds poly(A) sites, and counts reads at them.
    tool_id: utrswitch_sites
    tool_version: 0.2.0+galaxy0
    in:
      analysis: plan/results
      references|fasta: Genome sequence
    state:
      method: calibrated
      references:
        polya_sites: null
        sites_from: null
        chrom_aliases: null
      site_options:
        min_site_reads: 5
        min_site_share: 0.01
        keep_novel_sites: false
        cluster_radius: 20
        max_downstream: 5000
  mbeta:
    doc: Tests each site for a change in expression.
    tool_id: utrswitch_mbeta
    tool_version: 0.2.0+galaxy0
    in:
      analysis: sites/results
    state:
      skip_unsupported: true
      method: calibrated
      alpha: 0.05
      testing:
        hidden_factors: 5
      mbeta_options:
        mbeta_level: site
        mbeta_test: mbeta
        normalisation: robust
        min_mean_count: 5.0
        null_simulations: null
        seed: 1
  changepoint:
    doc: Tests each 3' end for a switch.
    tool_id: utrswitch_changepoint
    tool_version: 0.2.0+galaxy0
    in:
      analysis: mbeta/results
      references|fasta: Genome sequence
    state:
      method: calibrated
      testing:
        events:
        - tandem
        - last_exon
        - intronic
        min_reads: 20
        max_extension: 5000
        hidden_factors: 5
      references:
        polya_sites: null
        sites_from: null
        chrom_aliases: null
  mdfdr:
    doc: Makes the calls.
    tool_id: utrswitch_mdfdr
    tool_version: 0.2.0+galaxy0
    in:
      analysis: changepoint/results
    state:
      alpha: 0.05
      calling:
        min_odds_ratio: 1.0
        min_delta_usage: 0.0
        direction: both
  report:
    doc: Writes the report and tracks.
    tool_id: utrswitch_report
    tool_version: 0.2.0+galaxy0
    in:
      analysis: mdfdr/results
    state:
      report_options:
        report_genes: 8
      references:
        fasta: null
        polya_sites: null
        chrom_aliases: null
