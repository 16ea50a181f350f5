"""Cutting a long job into passages, searching each, and retrying those that come out badly."""
