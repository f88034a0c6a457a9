"""Numerical methods that several legalizations share."""
