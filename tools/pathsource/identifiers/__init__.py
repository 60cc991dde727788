"""Gene IDs, species, ID maps and gene matching."""
