"""Where a photo was altered."""
