"""The C++ source of the kernels for a CPU, and the libraries that installing builds from it."""
