"""What a file shows of its own history."""
