"""The inputs and jobs of everything.py."""
