#include "nvMath.h"
