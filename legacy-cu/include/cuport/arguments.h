/* Command lines of the form -name, --name, -name=value and --name=value, in any letter case. */
#ifndef CUPORT_ARGUMENTS_H
#define CUPORT_ARGUMENTS_H

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boolean.h"

/* If `word` is dashes followed by `name`, returns the rest of the word. Otherwise returns NULL. */
static inline const char *cuportAfterName(const char *word, const char *name, int any_case)
{
    if (*word != '-')
        return NULL;
    for (word += strspn(word, "-"); *name && *name != '='; word++, name++)
        if (*word != *name &&
            !(any_case && tolower((unsigned char)*word) == tolower((unsigned char)*name)))
            return NULL;
    return word;
}

/* Finds the last argument called `name`, and returns what follows the name: "" or "=value". Returns
 * NULL if there is none. A match in the same letter case is preferred, for a program that has both
 * -n and -N. */
static inline const char *cuportFindArgument(int argc, const char **argv, const char *name)
{
    int any_case, i;
    for (any_case = 0; any_case < 2; any_case++) {
        for (i = argc - 1; i > 0; i--) {
            const char *rest = cuportAfterName(argv[i], name, any_case);
            if (rest && (*rest == '\0' || *rest == '='))
                return rest;
        }
    }
    return NULL;
}

static inline const char *cuportArgumentValue(int argc, const char **argv, const char *name)
{
    const char *rest = cuportFindArgument(argc, argv, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

/* Warns of a value that is ignored. The old library said nothing, so a run whose size was mistyped
 * looked right. */
static inline CUTBoolean cuportIgnoreArgument(const char *name, const char *value,
                                              const char *expected)
{
    fprintf(stderr, "warning: --%s=%s is ignored, since it is not %s\n", name, value, expected);
    return CUTFalse;
}

CUPORT_HELPER CUTBoolean cutCheckCmdLineFlag(int argc, const char **argv, const char *name)
{
    return cuportFindArgument(argc, argv, name) ? CUTTrue : CUTFalse;
}

/* This function and the next leave *value alone when the argument is absent, or is not a number of
 * the right type. */
CUPORT_HELPER CUTBoolean cutGetCmdLineArgumenti(int argc, const char **argv, const char *name,
                                                int *value)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    char *end;
    long parsed;
    if (!text)
        return CUTFalse;
    parsed = strtol(text, &end, 10);
    if (end == text || *end || parsed < INT_MIN || parsed > INT_MAX)
        return cuportIgnoreArgument(name, text, "a 32-bit integer");
    *value = (int)parsed;
    return CUTTrue;
}

CUPORT_HELPER CUTBoolean cutGetCmdLineArgumentf(int argc, const char **argv, const char *name,
                                                float *value)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    char *end;
    double parsed;
    if (!text)
        return CUTFalse;
    parsed = strtod(text, &end);
    if (end == text || *end)
        return cuportIgnoreArgument(name, text, "a number");
    *value = (float)parsed;
    return CUTTrue;
}

/* Sets *value to a copy of the argument's value, which the caller frees, or to NULL when the
 * argument is absent. */
CUPORT_HELPER CUTBoolean cutGetCmdLineArgumentstr(int argc, const char **argv, const char *name,
                                                  char **value)
{
    const char *text = cuportArgumentValue(argc, argv, name);
    *value = text ? strcpy((char *)malloc(strlen(text) + 1), text) : NULL;
    return text ? CUTTrue : CUTFalse;
}

/* Splits the argument's value at commas. On entry `*length` is the capacity of `values`, and on
 * return it is the number of values. */
CUPORT_HELPER CUTBoolean cutGetCmdLineArgumentListstr(int argc, const char **argv, const char *name,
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
