"""Each function here gives one section, which is empty if the run has nothing for it."""
