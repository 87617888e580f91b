/* These calls are POSIX's. */
#include <unistd.h>

#include "../microsoft.h"
