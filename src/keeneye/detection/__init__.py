"""Finding things in pictures, and scoring what was found."""
