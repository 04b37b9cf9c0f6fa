"""What the lens did."""
