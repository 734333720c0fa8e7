"""One module per label format. Each reads into a `Draft`, which is checked elsewhere."""
