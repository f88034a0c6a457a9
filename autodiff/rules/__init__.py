"""How each op is differentiated, in files named like those of `lowering/legalizations`."""
