"""The probability that a unit fails within a horizon, calibrated by Platt scaling (after Sindelar, 2020).

`model` is the fitted whole and `fitting` makes one. Its score comes from `light` or from `lstm`.
"""
