"""The colours of plots and tracks: Okabe and Ito's, which stay apart under every kind of colour blindness."""

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, INK = "#CC79A7", "#56B4E9", "#F0E442", "#22272E"
SLATE, GREY = "#4F5963", "#B9C0C7"

CALL_COLOURS = {"shortened": VERMILION, "lengthened": BLUE, "up": VERMILION, "down": BLUE, "none": GREY}
GROUP_COLOURS = (SLATE, ORANGE, SKY, GREEN, YELLOW, PURPLE)  # none means a direction
