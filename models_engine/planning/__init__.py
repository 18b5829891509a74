"""Planning the next test: gap filling, boundary exploration and safe active learning."""
