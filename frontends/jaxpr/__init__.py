"""JAX functions as input, by way of their jaxprs. Unlike the other front ends, it imports jax."""
