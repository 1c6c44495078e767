"""Tool calls as events: what each ran, which files it touched, how it came out, and how things stand after all."""
