"""Scale detection, normalisation, filtering, depth correction and quality control."""
