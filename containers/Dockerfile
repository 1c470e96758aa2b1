# From the top of the repository: docker build --file containers/Dockerfile --tag localhost/utrswitch:0.2.0 .
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS runtime
# Nextflow needs bash, and ps for its trace.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 procps \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/*
# Kernels that are compiled for no particular CPU are found again on every machine.
ENV PATH=/opt/utrswitch/bin:/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 NUMBA_CPU_NAME=generic PYTHONNOUSERSITE=1

FROM runtime AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv ca-certificates
RUN python3 -m venv /opt/installer && python3 -m venv --without-pip /opt/utrswitch
WORKDIR /source
COPY requirements.txt .
# Behind a proxy with certificates of its own, add: --secret id=ca,src=BUNDLE.pem
RUN --mount=type=secret,id=ca if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && /opt/installer/bin/pip install hatchling \
    && /opt/installer/bin/pip --python /opt/utrswitch/bin/python install --no-cache-dir --no-compile --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY notebooks notebooks
COPY src src
COPY containers containers
RUN /opt/installer/bin/hatchling build --target wheel \
    && /opt/installer/bin/pip --python /opt/utrswitch/bin/python install --no-index --no-deps --no-compile dist/*.whl \
    && bash containers/prepare.sh

FROM runtime
COPY --from=build /opt/utrswitch /opt/utrswitch
CMD ["utrswitch", "--help"]
