"""Build a domain corpus from links and files."""
