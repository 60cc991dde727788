"""Estimation and correction of sequencing depth that follows the tested term."""
