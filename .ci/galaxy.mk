.PHONY: lint-galaxy test-galaxy

lint-galaxy: dev .tools/planemo/.installed ## Lint the Galaxy tools, and hold their options to the commands
	"$(BIN)/python" -m pytest tests/galaxy

test-galaxy: dev .tools/galaxy/.installed ## Run the tools and workflows in a real Galaxy (Linux, with Chromium)
	galaxy/make-test-data.sh
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .ci/with-galaxy.sh .tools/galaxy/bin/pytest -c /dev/null -p no:cacheprovider \
		--rootdir .ci --verbose .ci/galaxy_checks.py $(GALAXY_ARGS)

.tools/planemo/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check "planemo==0.75.47"
	touch $@

.tools/galaxy/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check "galaxy>=26.1,<26.2" bioblend playwright pypdf pytest
	touch $@
