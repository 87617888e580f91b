/* Command lines and paths, from SDK 4.1 on. */
#ifndef CUPORT_HELPER_STRING_H
#define CUPORT_HELPER_STRING_H

#include <strings.h>

#include "cuport/arguments.h"
#include "cuport/files.h"

#define STRCASECMP strcasecmp
#define STRNCASECMP strncasecmp
#define EXIT_WAIVED 2
#define sdkFindFilePath cutFindFilePath
#define checkCmdLineFlag cutCheckCmdLineFlag
#define getCmdLineArgumentString cutGetCmdLineArgumentstr

/* These give 0 for an argument that is absent. */
static inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name)
{
    int value = 0;
    cutGetCmdLineArgumenti(argc, argv, name, &value);
    return value;
}

static inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name)
{
    float value = 0;
    cutGetCmdLineArgumentf(argc, argv, name, &value);
    return value;
}

#endif
