/* What the system's headers once brought along. Only a file that fails without them gets these. */
#pragma GCC system_header

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
#include <algorithm>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <typeinfo>
#endif
