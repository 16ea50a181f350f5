"""The one search: a label graph and frame scores give the best path."""
