# Sourced by .ci/run. The report's tests need Chromium, and MultiQC in an environment of its own, as it pins libraries.
need_program chromium

if [ ! -x .tools/multiqc/bin/multiqc ]; then
    python3 -m venv .tools/multiqc
    .tools/multiqc/bin/pip install --quiet "multiqc>=1.30,<2"
fi
