/* The functions that programs take from this header are POSIX's, so unistd.h declares them. */
#include <unistd.h>

#include "../microsoft.h"
