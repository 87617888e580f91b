/* Stands in for a project's lost precompiled header, with what Visual Studio put into a new one. */
#include "tchar.h"
