"""What a lens does to a picture, and how to measure it. Arrays in, arrays out."""
