"""ISO speed and noise, after Quan and Li (2020): arrays in, arrays out."""
