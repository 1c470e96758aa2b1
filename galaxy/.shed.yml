name: utrswitch
owner: utrswitch
description: Find genes that change their 3'UTR length between conditions
long_description: |
  utrswitch finds alternative polyadenylation in RNA-seq, 3'-end reads or tables of counts at poly(A) sites.
  It says which 3'UTRs get shorter or longer, where the shorter isoform ends, and how sure each call is.
categories:
  - RNA
  - Transcriptomics
type: unrestricted
exclude:
  - conda
  - workflows
auto_tool_repositories:
  name_template: "{{ tool_id }}"
  description_template: "The tool {{ tool_name }}, of the utrswitch suite"
suite:
  name: suite_utrswitch
  description: Find genes that change their 3'UTR length between conditions
  type: repository_suite_definition
