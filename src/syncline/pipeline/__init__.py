"""The attempts and the verdict. `algorithm.py` is the place to start."""
