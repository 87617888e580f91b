/* Finding data files, and files of numbers: an optional line that starts with #, and then values.
 */
#ifndef CUPORT_FILES_H
#define CUPORT_FILES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "boolean.h"

/* C has no default arguments, and programs pass the last one or leave it out. */
#ifdef __cplusplus
#define CUPORT_OPTIONAL(parameter) parameter = 0
#else
#define CUPORT_OPTIONAL(parameter) ...
#endif

static inline void cutFree(void *memory)
{
    free(memory);
}

/* Looks below the current folder and the program's, and where the SDK kept a sample's data. The
 * caller frees the path. */
static inline char *cutFindFilePath(const char *name, const char *program)
{
    static const char *const folders[] = {"",
                                          "data/",
                                          "../data/",
                                          "src/",
                                          "inc/",
                                          "src/%s/data/",
                                          "../../../src/%s/data/",
                                          "../../../src/%s/"};
    const char *slash = program ? strrchr(program, '/') : NULL, *own = slash     ? slash + 1
                                                                       : program ? program
                                                                                 : "";
    char *path = (char *)malloc(2 * strlen(program ? program : "") + strlen(name) + 32);
    size_t beside, i;
    for (beside = 0; beside <= (slash != NULL); beside++) {
        for (i = 0; i < sizeof folders / sizeof *folders; i++) {
            FILE *file;
            const int start =
                sprintf(path, "%.*s", beside ? (int)(own - program) : 0, beside ? program : "");
            strcpy(path + start + sprintf(path + start, folders[i], own), name);
            if ((file = fopen(path, "rb"))) {
                fclose(file);
                return path;
            }
        }
    }
    free(path);
    return NULL;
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

/* The caller frees the values. If it has `room` for a given number, there have to be that many. */
static inline double *cuportReadNumbers(const char *path, int room, unsigned int *length)
{
    FILE *file = path ? fopen(path, "r") : NULL;
    double *values = (double *)malloc(sizeof *values);
    const char *problem = file ? NULL : "cannot be read";
    unsigned int count = 0;
    for (; !problem && cuportSkipBlanks(file) != EOF; count++) {
        if ((count & (count - 1)) == 0)
            values = (double *)realloc(values, 2 * (count + 1) * sizeof *values);
        if (fscanf(file, "%lf", values + count) != 1)
            problem = "holds something that is not a number";
    }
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
        double *values = cuportReadNumbers(path, *data != NULL, length);                           \
        unsigned int i;                                                                            \
        if (!values)                                                                               \
            return CUTFalse;                                                                       \
        *data = *data ? *data : (T *)malloc(*length * sizeof(T) + 1);                              \
        for (i = 0; i < *length; i++)                                                              \
            (*data)[i] = (T)values[i];                                                             \
        free(values);                                                                              \
        return CUTTrue;                                                                            \
    }

#define CUPORT_WRITE_NUMBERS(T, epsilon)                                                           \
    {                                                                                              \
        FILE *file = fopen(path, "w");                                                             \
        unsigned int i;                                                                            \
        if (!file)                                                                                 \
            return cuportBadFile(file, path, "cannot be written");                                 \
        fprintf(file, "# %g\n", (double)epsilon);                                                  \
        for (i = 0; i < length; i++)                                                               \
            fprintf(file, "%.*g ", sizeof(T) > 4 ? 17 : 10, (double)data[i]);                      \
        return fprintf(file, "\n") < 0 || fclose(file)                                             \
                   ? cuportBadFile(NULL, path, "cannot be written")                                \
                   : CUTTrue;                                                                      \
    }

#define CUPORT_READER(name, T)                                                                     \
    static inline CUTBoolean name(const char *path, T **data, unsigned int *length,                \
                                  CUPORT_OPTIONAL(bool)) CUPORT_READ_NUMBERS(T)
#define CUPORT_WRITER(name, T)                                                                     \
    static inline CUTBoolean name(const char *path, const T *data, unsigned int length,            \
                                  CUPORT_OPTIONAL(bool)) CUPORT_WRITE_NUMBERS(T, 0)
#define CUPORT_FLOAT_WRITER(name, T)                                                               \
    static inline CUTBoolean name(const char *path, const T *data, unsigned int length, T epsilon, \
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
