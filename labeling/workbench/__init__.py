"""What the engineer's pages show. These modules only read."""
