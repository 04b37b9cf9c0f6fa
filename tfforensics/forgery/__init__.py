"""Finding where a fingerprint is missing from a photo: arrays in, arrays out."""
