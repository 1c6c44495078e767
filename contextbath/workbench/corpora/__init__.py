"""Which cases? Files, folders and bundled corpora become labelled cases."""
