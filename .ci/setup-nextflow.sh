# Sourced by .ci/run. Installs the oldest Nextflow that the pipeline supports, and one with the strict parser.
if [ ! -x .tools/nextflow-24.10.0/nextflow ] || [ ! -x .tools/nextflow-25.04.0/nextflow ]; then
    need_program mvn maven
fi
need_program java default-jre-headless
need_program ps procps
make nextflow-tools
