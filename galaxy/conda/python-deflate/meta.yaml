# conda-forge does not have this dependency, so its authors' wheel is packed for conda.
package:
  name: python-deflate
  version: 0.9.0

build:
  number: 0
  script: env -u PIP_NO_INDEX python -m pip install --no-deps --only-binary deflate "deflate==$PKG_VERSION"

requirements:
  host:
    - python
    - pip
  run:
    - python

test:
  imports:
    - deflate

about:
  summary: Python bindings for libdeflate
  license: MIT
