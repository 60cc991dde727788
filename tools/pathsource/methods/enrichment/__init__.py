"""Competitive enrichment of pathways: the study-level method whose table every result stores."""
