"""How does a long job run? Workers, the cache and the progress bar."""
