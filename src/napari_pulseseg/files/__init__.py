"""Images in, and results out."""
