/* Binary PGM and PPM images. Floats run from 0 to 1. A loader allocates unless `*data` is set. */
#ifndef CUPORT_IMAGES_H
#define CUPORT_IMAGES_H

#include "files.h"

/* Loads an image with `*wanted` channels a pixel, and fills those that the file lacks with 0. If
 * `*wanted` is 0, it is set to the file's number of channels. If the caller passes a buffer in
 * `*data`, then `*width` and `*height` give its size, which has to match the file's. */
static inline CUTBoolean cuportLoadImage(const char *path, unsigned int *wanted,
                                         unsigned char **data, unsigned int *width,
                                         unsigned int *height)
{
    FILE *file = path ? fopen(path, "rb") : NULL;
    unsigned int kind, header[3], channels, i;
    size_t pixel;
    if (!file || fscanf(file, "P%u", &kind) != 1 || (kind != 5 && kind != 6))
        return cuportBadFile(file, path,
                             file ? "is not a binary PGM or PPM image" : "cannot be read");
    for (i = 0; i < 3; i++)
        if (cuportSkipBlanks(file) == EOF || fscanf(file, "%u", header + i) != 1 ||
            header[i] > (i < 2 ? 65536u : 255u))
            return cuportBadFile(file, path, "has a damaged header, or more than 8 bits a channel");
    getc(file);
    if (*data && (*width != header[0] || *height != header[1]))
        return cuportBadFile(file, path, "has another size than the buffer that it is to go into");
    *width = header[0], *height = header[1], channels = kind == 5 ? 1 : 3;
    *wanted = *wanted ? *wanted : channels;
    if (!*data && !(*data = (unsigned char *)malloc((size_t)*width * *height * *wanted + 1)))
        return cuportBadFile(file, path, "is too large");
    for (pixel = 0; pixel < (size_t)*width * *height; pixel++) {
        unsigned char values[4] = {0};
        if (fread(values, 1, channels, file) != channels)
            return cuportBadFile(file, path, "is truncated");
        memcpy(*data + pixel * *wanted, values, *wanted);
    }
    fclose(file);
    return CUTTrue;
}

static inline CUTBoolean cuportSaveImage(const char *path, unsigned int given,
                                         const unsigned char *data, unsigned int width,
                                         unsigned int height)
{
    FILE *file = fopen(path, "wb");
    size_t pixel;
    if (!file)
        return cuportBadFile(file, path, "cannot be written");
    fprintf(file, "P%d\n%u\n%u\n255\n", given == 1 ? 5 : 6, width, height);
    for (pixel = 0; pixel < (size_t)width * height; pixel++)
        fwrite(data + pixel * given, 1, given == 1 ? 1 : 3, file);
    return ferror(file) | fclose(file) ? cuportBadFile(NULL, path, "cannot be written") : CUTTrue;
}

#define CUPORT_IMAGES(load, save, channels)                                                        \
    CUPORT_HELPER CUTBoolean load(const char *path, unsigned char **data, unsigned int *width,     \
                                  unsigned int *height)                                            \
    {                                                                                              \
        unsigned int wanted = channels;                                                            \
        return cuportLoadImage(path, &wanted, data, width, height);                                \
    }                                                                                              \
    CUPORT_HELPER CUTBoolean save(const char *path, const unsigned char *data, unsigned int width, \
                                  unsigned int height)                                             \
    {                                                                                              \
        return cuportSaveImage(path, channels, data, width, height);                               \
    }

#define CUPORT_GREYS(load, save, T, white)                                                         \
    CUPORT_HELPER CUTBoolean load(const char *path, T **data, unsigned int *width,                 \
                                  unsigned int *height)                                            \
    {                                                                                              \
        unsigned char *bytes = NULL;                                                               \
        const CUTBoolean loaded = cutLoadPGMub(path, &bytes, width, height);                       \
        size_t i;                                                                                  \
        if (loaded && !*data)                                                                      \
            *data = (T *)malloc((size_t)*width * *height * sizeof(T) + 1);                         \
        for (i = 0; loaded && i < (size_t)*width * *height; i++)                                   \
            (*data)[i] = (T)(bytes[i] / (255.0f / white));                                         \
        free(bytes);                                                                               \
        return loaded;                                                                             \
    }                                                                                              \
    CUPORT_HELPER CUTBoolean save(const char *path, const T *data, unsigned int width,             \
                                  unsigned int height)                                             \
    {                                                                                              \
        unsigned char *bytes = (unsigned char *)malloc((size_t)width * height + 1);                \
        CUTBoolean saved;                                                                          \
        size_t i;                                                                                  \
        for (i = 0; i < (size_t)width * height; i++)                                               \
            bytes[i] = (unsigned char)(int)(data[i] * (255.0f / white));                           \
        saved = cutSavePGMub(path, bytes, width, height);                                          \
        free(bytes);                                                                               \
        return saved;                                                                              \
    }

/* clang-format off */
CUPORT_IMAGES(cutLoadPGMub, cutSavePGMub, 1)
CUPORT_IMAGES(cutLoadPPMub, cutSavePPMub, 3)
CUPORT_IMAGES(cuportLoadColours, cutSavePPM4ub, 4)
CUPORT_GREYS(cutLoadPGMf, cutSavePGMf, float, 1)
CUPORT_GREYS(cutLoadPGMi, cutSavePGMi, unsigned int, 255)
CUPORT_GREYS(cutLoadPGMs, cutSavePGMs, unsigned short, 255)
/* clang-format on */

/* Unlike the other loaders, this one always allocates, so programs pass it an uninitialised
 * pointer. */
CUPORT_HELPER CUTBoolean cutLoadPPM4ub(const char *path, unsigned char **data, unsigned int *width,
                                       unsigned int *height)
{
    unsigned char *fresh = NULL;
    if (cuportLoadColours(path, &fresh, width, height))
        return *data = fresh, CUTTrue;
    free(fresh);
    return CUTFalse;
}

#endif
