/* What Visual Studio put into a new project's precompiled header, where that has been lost. */
#include "tchar.h"
