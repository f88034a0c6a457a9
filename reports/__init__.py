"""What gradc tells about a graph or an op: surveys, drawings and the op reference."""
