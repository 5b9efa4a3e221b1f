"""Other tools, each set up as its own documentation advises."""
