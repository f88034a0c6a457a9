// The kernels for processors with AVX2. pyproject.toml has the flags.
#include "library.h"
