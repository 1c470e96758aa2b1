package:
  name: utrswitch
  version: 0.2.0

source:
  git_url: ../../..  # the checkout's last commit, without its environments and results

build:
  number: 0
  noarch: python
  script: python -m pip install --no-deps --no-build-isolation .
  entry_points:
    - utrswitch = utrswitch.commands.main:main

requirements:
  host:
    - python >=3.11
    - hatchling >=1.26
    - pip
  run:
    - python >=3.11
    - anndata >=0.11
    - beautifulsoup4 >=4.13
    - click >=8.2.1
    - h5py >=3.11
    - ipykernel >=6.29
    - itables >=2.5
    - jinja2 >=3.1
    - jupyter_client >=8.6
    - markupsafe >=2
    - matplotlib-base >=3.9
    - nbconvert >=7.16
    - nbformat >=5.9
    - numba >=0.61
    - numpy >=2.0
    - pandas >=2.2
    - papermill >=2.6
    - plotly >=6
    - pyarrow >=18
    - pysam >=0.23
    - python-calamine >=0.3
    - python-deflate >=0.8
    - pyyaml >=6
    - reportlab >=4.2
    - scipy >=1.13

test:
  commands:
    - utrswitch demo --outdir demo
    - test -s demo/report.html

about:
  summary: Find the genes that change their 3'UTR length between conditions
  license: MIT
  license_file: LICENSE
