"""Other formulas to differentiate, for functions that are smooth where a step of theirs is not.

The graph's own ops stay, and compute every value. Only the derivative takes the other way.
"""
