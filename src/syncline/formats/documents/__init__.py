"""Books and documents as the text, and the read-along book."""
