/* Command lines of the form -name, --name, -name=value and --name=value. */
#ifndef CUPORT_ARGUMENTS_H
#define CUPORT_ARGUMENTS_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boolean.h"

/* What follows the name in its last occurrence: "" or "=value". NULL if it does not occur. */
static inline const char *cuportFindArgument(int argc, const char **argv, const char *name)
{
    size_t length = strcspn(name, "=");
    while (--argc > 0) {
        const char *word = argv[argc] + strspn(argv[argc], "-");
        if (word != argv[argc] && strncmp(word, name, length) == 0 &&
            (word[length] == '\0' || word[length] == '='))
            return word + length;
    }
    return NULL;
}

static inline const char *cuportArgumentValue(int argc, const char **argv, const char *name)
{
    const char *rest = cuportFindArgument(argc, argv, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

static inline void cuportRejectArgument(const char *name, const char *value, const char *expected)
{
    fprintf(stderr, "error: --%s=%s: expected %s\n", name, value, expected);
    exit(EXIT_FAILURE);
}

static inline CUTBoolean cutCheckCmdLineFlag(int argc, const char **argv, const char *name)
{
    return cuportFindArgument(argc, argv, name) ? CUTTrue : CUTFalse;
}

/* The getters leave *value alone when the argument is absent. */
static inline CUTBoolean cutGetCmdLineArgumenti(int argc, const char **argv, const char *name,
                                                int *value)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    char *end;
    long parsed;
    if (!text)
        return CUTFalse;
    parsed = strtol(text, &end, 10);
    if (end == text || *end || parsed < INT_MIN || parsed > INT_MAX)
        cuportRejectArgument(name, text, "a 32-bit integer");
    *value = (int)parsed;
    return CUTTrue;
}

static inline CUTBoolean cuportArgumentDouble(int argc, const char **argv, const char *name,
                                              double *value)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    char *end;
    if (!text)
        return CUTFalse;
    *value = strtod(text, &end);
    if (end == text || *end)
        cuportRejectArgument(name, text, "a number");
    return CUTTrue;
}

static inline CUTBoolean cutGetCmdLineArgumentf(int argc, const char **argv, const char *name,
                                                float *value)
{
    double wide;
    if (!cuportArgumentDouble(argc, argv, name, &wide))
        return CUTFalse;
    *value = (float)wide;
    return CUTTrue;
}

/* The caller frees the copy. */
static inline CUTBoolean cutGetCmdLineArgumentstr(int argc, const char **argv, const char *name,
                                                  char **value)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    if (!text)
        return CUTFalse;
    *value = strcpy((char *)malloc(strlen(text) + 1), text);
    return CUTTrue;
}

/* Values are parted by commas. `*length` is the room in `values`, and then their number. */
static inline CUTBoolean cutGetCmdLineArgumentListstr(int argc, const char **argv, const char *name,
                                                      char **values, unsigned int *length)
{
    const unsigned int room = *length;
    char *rest;
    if (!cutGetCmdLineArgumentstr(argc, argv, name, &rest))
        return CUTFalse;
    for (*length = 0; rest && *length < room;) {
        values[(*length)++] = rest;
        if ((rest = strchr(rest, ',')))
            *rest++ = '\0';
    }
    return CUTTrue;
}

#endif
