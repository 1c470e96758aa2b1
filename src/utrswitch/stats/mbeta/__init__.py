"""The mBeta t-test (Tan et al. 2015). Counts are libraries by features throughout, which makes sums quick."""
