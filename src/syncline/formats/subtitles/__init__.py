"""Formats that hold cues: subtitles and lyrics."""
