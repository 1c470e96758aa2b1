"""What lies in the segments that a switch loses or gains."""
