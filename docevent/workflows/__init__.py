"""What the commands do, each written as its steps."""
