"""The mathematics, on NumPy and SciPy: arrays in, small frozen results out."""
