"""Sample sheets, contrasts, formulas and model matrices."""
