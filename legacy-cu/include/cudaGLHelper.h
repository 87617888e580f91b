#include "helper_cuda_gl.h"
