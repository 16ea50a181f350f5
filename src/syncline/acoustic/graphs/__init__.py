"""Turning a checkpoint into the ONNX graph that runs it, once."""
