"""The reading and correcting page of `guji serve`, and its JSON API."""
