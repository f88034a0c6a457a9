"""The ways between gradc and the transformations of JAX, optax and PyTorch."""
