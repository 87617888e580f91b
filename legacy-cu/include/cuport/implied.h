/* The headers that other system headers once included, so that old programs use them without an
 * #include. Only a file that fails to compile without them gets them. */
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
