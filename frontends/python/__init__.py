"""Building graphs in Python: the public builders, traces, and modules called on values."""
