"""The site, its interval and the usage."""
