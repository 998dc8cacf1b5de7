"""Colours that colour-blind readers can tell apart."""

BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
DARK_GREY = "#666666"
COLOURS = [BLUE, ORANGE, GREEN, PURPLE, "#d55e00", "#56b4e9", "#000000"]
