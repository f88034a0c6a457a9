"""Writes a module as a GraphDef that TensorFlow runs."""
