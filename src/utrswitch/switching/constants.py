"""The constants that can reach a calibrated p-value, each with its source."""

# Copies of a library
COPY_SCATTER = 0.35  # of counting noise; MAQC's two base callings give far less, and replicates 1 or more
COPY_CHANCE = 1e-3  # that independent libraries agree so well; a convention
