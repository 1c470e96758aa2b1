# The environment of -profile conda. Nextflow builds it anew whenever this file changes, so it names the release.
name: utrswitch-0.2.0
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.txt
      - .
