"""How each primitive is padded, and the few ops that have a better way than their own steps."""
