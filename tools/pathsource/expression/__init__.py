"""Reading and preprocessing of expression matrices, and construction of a study for each contrast."""
