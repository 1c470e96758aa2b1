"""The colours of plots and tracks: Okabe and Ito's, which stay apart under every kind of colour blindness."""

BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW, INK = "#CC79A7", "#56B4E9", "#F0E442", "#22272E"
SLATE, GREY = "#66707A", "#B9C0C7"

CALL_COLOURS = {"shortened": VERMILION, "lengthened": BLUE, "up": VERMILION, "down": BLUE, "none": GREY}
GROUP_COLOURS = (SLATE, GREEN, ORANGE, PURPLE, SKY, INK, YELLOW)  # none means a direction
