"""Statistics: arrays in, arrays out. Nothing here touches a file."""
