"""Accuracy and speed of Syncline and its peers on a folder of evaluation sets."""
