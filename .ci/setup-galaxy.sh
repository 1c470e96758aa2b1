# Sourced by .ci/run. The Galaxy tools' tests need planemo, in an environment of its own, as it pins libraries.
make .tools/planemo/.installed
