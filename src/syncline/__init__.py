"""Syncline: when each line, word and sound of a known text occurs in a recording."""
