#include "rendercheck_gl.h"
