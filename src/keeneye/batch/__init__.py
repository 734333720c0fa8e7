"""Running one job over many files, on all cores or on a cluster."""
