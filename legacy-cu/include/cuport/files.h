/* Finding data files, and reading and writing files of numbers. Such a file has an optional line
 * that starts with #, and then the values. Floats are written with six digits, and an 8-bit value
 * is written as the character itself. */
#ifndef CUPORT_FILES_H
#define CUPORT_FILES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boolean.h"

CUPORT_HELPER void cutFree(void *memory)
{
    free(memory);
}

/* Looks for the file `name` in `folders`, a list in which a space ends each entry and a `*` stands
 * for the program's name. The entries are tried relative to the current folder, and then to the
 * program's folder. The caller frees the path that is returned. */
static inline char *cuportFindFile(const char *folders, const char *name, const char *program)
{
    const char *const whole = program ? program : "", *const slash = strrchr(whole, '/');
    const char *const own = slash ? slash + 1 : whole, *next;
    char *const path = name ? (char *)malloc(strlen(whole) + strlen(name) + 32) : NULL;
    int beside;
    for (beside = 0; path && beside <= (slash != NULL); beside++) {
        for (next = folders; *next; next++) {
            char *end = path + sprintf(path, "%.*s", beside ? (int)(own - whole) : 0, whole);
            FILE *file;
            for (; *next != ' '; next++)
                end += *next == '*' ? sprintf(end, "%s", own) : sprintf(end, "%c", *next);
            strcpy(*name == '/' ? path : end, name);
            if ((file = fopen(path, "rb"))) {
                fclose(file);
                return path;
            }
        }
    }
    free(path);
    return NULL;
}

CUPORT_HELPER char *cutFindFilePath(const char *name, const char *program)
{
    return cuportFindFile("data/ ../../../src/*/data/  ../data/ src/ inc/ src/*/data/ "
                          "../../../src/*/ ",
                          name, program);
}

/* Searches the folders of shrFindFilePath and sdkFindFilePath, in their order. */
static inline char *cuportFindShared(const char *name, const char *program)
{
    return cuportFindFile("./ ./data/ ./src/ ./src/*/data/ ./inc/ ../ ../data/ ../src/ ../inc/ "
                          "../C/src/*/ ../C/src/*/data/ ../C/src/*/src/ ../C/src/*/inc/ "
                          "../../ ../../data/ ../../src/ ../../inc/ ../../../ ../../../src/*/ "
                          "../../../src/*/data/ ../../../src/*/src/ ../../../src/*/inc/ ",
                          name, program);
}

static inline CUTBoolean cuportBadFile(FILE *file, const char *path, const char *problem)
{
    fprintf(stderr, "%s: %s\n", path ? path : "a file that was not found", problem);
    if (file)
        fclose(file);
    return CUTFalse;
}

/* Skips white space and comments, and returns the next character without taking it. */
static inline int cuportSkipBlanks(FILE *file)
{
    int next, commented = 0;
    while ((next = getc(file)) != EOF &&
           ((commented = next == '#' || (commented && next != '\n')) ||
            (next && strchr(" \t\r\n\xef\xbb\xbf", next)))) {
    }
    return ungetc(next, file);
}

/* Reads a number, or with `as_character` any byte but white space. Returns what fscanf does. */
static inline int cuportReadValue(FILE *file, int as_character, double *value)
{
    char character = 0;
    int read;
    if (!as_character)
        return cuportSkipBlanks(file) == EOF ? EOF : fscanf(file, "%lf", value);
    read = fscanf(file, " %c", &character);
    *value = (unsigned char)character;
    return read;
}

/* Reads all values of a file into an array that the caller frees, and sets `*length` to their
 * number. If `room` is set, the program has a buffer for `*length` values, and the file has to hold
 * exactly that many. */
static inline double *cuportReadNumbers(const char *path, int as_characters, int room,
                                        unsigned int *length)
{
    FILE *file = path ? fopen(path, "r") : NULL;
    double *values = (double *)malloc(sizeof *values);
    const char *problem = file ? NULL : "cannot be read";
    unsigned int count = 0;
    char head[4];
    int read = 0;
    /* In a file of characters, # may be data. So the only line that is skipped is the exact first
     * line that CUPORT_WRITE_NUMBERS writes. */
    if (file && as_characters && (fread(head, 1, 4, file) != 4 || memcmp(head, "# \0\n", 4) != 0))
        rewind(file);
    while (file && (read = cuportReadValue(file, as_characters, values + count)) == 1) {
        count++;
        if ((count & (count - 1)) == 0)
            values = (double *)realloc(values, 2 * (size_t)count * sizeof *values);
    }
    if (file && read != EOF)
        problem = "holds something that is not a number";
    if (!problem && room && count != *length)
        problem = "does not hold as many values as there is room for";
    if (problem) {
        free(values);
        cuportBadFile(file, path, problem);
        return NULL;
    }
    fclose(file);
    *length = count;
    return values;
}

#define CUPORT_READ_NUMBERS(T)                                                                     \
    {                                                                                              \
        double *values = cuportReadNumbers(path, sizeof(T) == 1, *data != NULL, length);           \
        unsigned int i;                                                                            \
        if (!values)                                                                               \
            return CUTFalse;                                                                       \
        *data = *data ? *data : (T *)malloc(*length * sizeof(T) + 1);                              \
        for (i = 0; i < *length; i++)                                                              \
            (*data)[i] = (T)0.5 != 0 ? (T)values[i] : (T)(long long)values[i];                     \
        free(values);                                                                              \
        return CUTTrue;                                                                            \
    }

#define CUPORT_WRITE_NUMBERS(T, epsilon)                                                           \
    {                                                                                              \
        FILE *file = fopen(path, "w");                                                             \
        unsigned int i;                                                                            \
        if (!file)                                                                                 \
            return cuportBadFile(file, path, "cannot be written");                                 \
        if (sizeof(T) == 1)                                                                        \
            fprintf(file, "# %c\n", 0);                                                            \
        else                                                                                       \
            fprintf(file, "# %g\n", (double)epsilon);                                              \
        for (i = 0; i < length; i++)                                                               \
            if (sizeof(T) == 1)                                                                    \
                fprintf(file, "%c ", (int)data[i]);                                                \
            else                                                                                   \
                fprintf(file, (T)0.5 != 0 ? "%g " : "%.0f ", (double)data[i]);                     \
        return fprintf(file, "\n") < 0 || fclose(file)                                             \
                   ? cuportBadFile(NULL, path, "cannot be written")                                \
                   : CUTTrue;                                                                      \
    }

#define CUPORT_READER(name, T)                                                                     \
    CUPORT_HELPER CUTBoolean name(const char *path, T **data, unsigned int *length,                \
                                  CUPORT_OPTIONAL(bool)) CUPORT_READ_NUMBERS(T)
#define CUPORT_WRITER(name, T)                                                                     \
    CUPORT_HELPER CUTBoolean name(const char *path, const T *data, unsigned int length,            \
                                  CUPORT_OPTIONAL(bool)) CUPORT_WRITE_NUMBERS(T, 0)
#define CUPORT_FLOAT_WRITER(name, T)                                                               \
    CUPORT_HELPER CUTBoolean name(const char *path, const T *data, unsigned int length, T epsilon, \
                                  CUPORT_OPTIONAL(bool)) CUPORT_WRITE_NUMBERS(T, epsilon)

/* clang-format off */
CUPORT_READER(cutReadFilef, float)
CUPORT_READER(cutReadFiled, double)
CUPORT_READER(cutReadFilei, int)
CUPORT_READER(cutReadFileui, unsigned int)
CUPORT_READER(cutReadFileb, char)
CUPORT_READER(cutReadFileub, unsigned char)
CUPORT_FLOAT_WRITER(cutWriteFilef, float)
CUPORT_FLOAT_WRITER(cutWriteFiled, double)
CUPORT_WRITER(cutWriteFilei, int)
CUPORT_WRITER(cutWriteFileui, unsigned int)
CUPORT_WRITER(cutWriteFileb, char)
CUPORT_WRITER(cutWriteFileub, unsigned char)
/* clang-format on */

#endif
