// The kernels for processors with AVX-512. pyproject.toml has the flags.
#include "library.h"
