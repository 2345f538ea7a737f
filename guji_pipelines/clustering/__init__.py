"""Group documents, describe the groups, and check them."""
