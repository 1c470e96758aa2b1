"""What the page needs to show any gene."""
