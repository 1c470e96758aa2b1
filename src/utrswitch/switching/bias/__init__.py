"""What each library does to coverage."""
