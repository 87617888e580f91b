/* Command lines and paths, from SDK 4.1 on. */
#ifndef CUPORT_HELPER_STRING_H
#define CUPORT_HELPER_STRING_H
#pragma GCC system_header

#include <strings.h>

#include "cuport/arguments.h"
#include "cuport/files.h"

#define STRCASECMP strcasecmp
#define STRNCASECMP strncasecmp
#define EXIT_WAIVED 2
#define sdkFindFilePath cuportFindShared
#define checkCmdLineFlag cutCheckCmdLineFlag
#define getCmdLineArgumentString cutGetCmdLineArgumentstr

/* Returns the text of the number for `name`, which may also follow the name directly, as in -n5.
 * Returns "0" if there is none. The two functions below read as much of that text as is a
 * number. */
static inline const char *cuportArgumentNumber(int argc, const char **argv, const char *name)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    while (!text && --argc > 0) {
        const char *rest = cuportAfterName(argv[argc], name, 1);
        if (rest && isdigit((unsigned char)*rest) && !strchr(rest, '='))
            text = rest;
    }
    return text ? text : "0";
}

static inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name)
{
    const char *text = cuportArgumentNumber(argc, argv, name);
    char *end;
    const int value = (int)strtol(text, &end, 10);
    if (*end)
        fprintf(stderr, "warning: --%s=%s is read as the integer %d\n", name, text, value);
    return value;
}

static inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name)
{
    return (float)atof(cuportArgumentNumber(argc, argv, name));
}

#endif
