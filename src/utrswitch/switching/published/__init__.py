"""The test of Wang, Wei and Li (2014), and its exact p-value."""
