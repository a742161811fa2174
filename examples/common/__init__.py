"""What the examples share: their storage, their pretend work, and a tool to inspect both."""
