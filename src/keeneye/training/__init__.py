"""Labels in; a model and a training record out."""
