/* Programs include this for a clock. */
#include "windows.h"
