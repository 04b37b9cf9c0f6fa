"""The detectors that need no camera. Each reads the photo on its stored grid."""
