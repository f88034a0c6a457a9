"""Forms that call gradc's own kernels. Only code that runs in this process can hold them."""
