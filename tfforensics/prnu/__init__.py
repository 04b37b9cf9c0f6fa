"""The sensor's fingerprint (photo-response non-uniformity): arrays in, arrays out."""
