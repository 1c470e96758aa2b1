"""The files that utrswitch writes, and reads back."""
