"""Anchors, cues and neighbours to the passages and bounds that a search is held to."""
