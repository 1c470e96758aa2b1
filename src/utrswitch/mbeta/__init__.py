"""The mBeta t-test of Tan et al. (2015)."""
