"""Colours distinguishable under common colour vision deficiencies (after Okabe and Ito)."""

TEXT = "#1c2430"
MUTED = "#5b6573"
BORDER = "#c3c9d1"
GRID = "#e9ecef"
BACKGROUND = "#ffffff"
UP = "#d55e00"
DOWN = "#0072b2"
NEUTRAL = "#aab1ba"
UP_TEXT = "#b04d00"  # UP with sufficient contrast for text
INHIBITION = "#b3203c"
CORE = "#3b1a6b"
PRIMARY = "#8258c4"
SECONDARY = "#d5c5ee"

DIVERGING = ("#3f9bd8", "#f7f7f7", "#f0852d")  # down, zero, up; light enough for dark text
SEQUENTIAL = ("#f3eefb", "#a684de")
STANDINGS = {"stands out": CORE, "changed": "#a684de", "neither": NEUTRAL}
LEVELS = ("#44505f", "#1fb386", "#cc79a7", "#e69f00", "#56b4e9", UP, "#999933", DOWN)
ORDERED = ("#b5dfcc", "#1fb386", "#12313a")  # for doses, and for more levels than LEVELS has
