# The pipeline's tests under each way of running it. The test-* targets use no image registry, and need root.
NEXTFLOW_INSTALLER ?= ../shared/tools/install-nextflow
NEXTFLOWS := .tools/nextflow-24.10.0/nextflow .tools/nextflow-25.04.0/nextflow
TOOLS := $(abspath .tools)

VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' src/utrswitch/__init__.py)
IMAGE ?= localhost/utrswitch:$(VERSION)
OFFLINE_BASE := localhost/utrswitch-base:bookworm
PODMAN_ENV := CONTAINERS_CONF="$(abspath .ci/podman.conf)"
SAME_RESULTS := "$(BIN)/python" -m pytest tests/nextflow/test_same_results.py

.PHONY: schema nextflow-tools test-nextflow test-image test-podman test-apptainer test-conda test-slurm

schema: install ## Write the pipeline's schema and Galaxy's forms again, after a change to the options
	"$(BIN)/python" assets/write_schema.py
	"$(BIN)/python" assets/write_galaxy.py

nextflow-tools: $(NEXTFLOWS)

.tools/nextflow-%/nextflow:
	$(NEXTFLOW_INSTALLER) $(@D) $*

test-nextflow: dev nextflow-tools ## Test the pipeline with no container
	CI=1 "$(BIN)/python" -m pytest tests/nextflow

test-image: dev
	podman image exists $(OFFLINE_BASE) || mmdebstrap --quiet --variant=apt bookworm - | podman import - $(OFFLINE_BASE)
	$(PODMAN_ENV) podman build --network host --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 \
		$(if $(PIP_CERT),--secret id=ca$(comma)src="$(PIP_CERT)") --build-arg BASE=$(OFFLINE_BASE) \
		--file containers/Dockerfile --tag $(IMAGE) .

test-podman: nextflow-tools test-image ## Build the image, and test it and the pipeline under podman
	$(PODMAN_ENV) CI=1 TEST_IMAGE=$(IMAGE) TEST_PROFILE=podman TEST_CONFIG=.ci/isolated.config \
		$(SAME_RESULTS) tests/nextflow/test_image.py

test-apptainer: nextflow-tools test-image ## Build the image, and test the pipeline under Apptainer
	test -x .tools/apptainer/bin/apptainer || micromamba create --quiet --yes --prefix "$(TOOLS)/apptainer" --channel conda-forge apptainer
	rm -f .tools/image.tar && podman save --quiet --output .tools/image.tar $(IMAGE)
	PATH="$$PATH:$(TOOLS)/apptainer/bin" apptainer --quiet build --force .tools/image.sif docker-archive:.tools/image.tar
	rm .tools/image.tar
	PATH="$$PATH:$(TOOLS)/apptainer/bin" CI=1 TEST_IMAGE="$(TOOLS)/image.sif" TEST_PROFILE=apptainer \
		TEST_CONFIG=.ci/apptainer.config $(SAME_RESULTS)

test-conda: dev nextflow-tools ## Test the pipeline in a new conda environment
	rm -rf .tools/conda
	NXF_CONDA_CACHEDIR="$(TOOLS)/conda" CI=1 TEST_PROFILE=conda TEST_CONFIG=.ci/conda.config $(SAME_RESULTS)

test-slurm: dev nextflow-tools ## Test the pipeline through a Slurm of one node, started for the purpose
	.ci/with-slurm env CI=1 TEST_PROFILE=slurm TEST_CONFIG=.ci/slurm.config $(SAME_RESULTS)

comma := ,
