"""What plugins give and hear."""
