"""Other legalizations, for targets on which the standard ones are slow."""
