#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

void formats(void)
{
    static const char *wholes[] = {"%d", "%5d", "%-5d|", "%+05d", "% d", "%.3d", "%u", "%#x", "%X", "%#o", "%hhd", "%hu", "%3c"};
    static const char *reals[] = {"%f", "%.0f", "%8.3f", "%-9.2e|", "%E", "%g", "%#g", "%.10g", "%+G", "%010.2f"};
    int integers[] = {0, 65, -1, 300, INT_MIN + 66}, i, j;
    double floats[] = {0, -0.0, 0.5, 2.5, 1e-5, 123456.5, 1234567.0, 1e300, 5e-324, HUGE_VAL};
    volatile double unknown = 2.5;
    char small[6];
    for (i = 0; i < 13; i++, puts(""))
        for (j = i == 12; j < (i == 12 ? 2 : 5); j++)
            printf(wholes[i], integers[j]), putchar(' ');
    for (i = 0; i < 10; i++, puts(""))
        for (j = 0; j < 10; j++)
            printf(reals[i], floats[j]), putchar(' ');
    printf("%*d|%-*.*s|%ld %lu %zu %% %5s\n", -4, 7, 6, 2, "abc", LONG_MIN, ULONG_MAX, sizeof(Sample), "x");
    i = snprintf(small, sizeof small, "%d%s", 123, "4567");
    printf("%d %s %u %d\n", i, small, (unsigned)(unknown - 9), (unsigned char)(unknown + 300));
    srand(5);
    printf("%d %d %d\n", rand() % 100, rand() % 100, rand() % 100);
}

void scans(void)
{
    const char *texts[] = {"12 3.5e2 word", " -7\t.5 x", "0x1f -0x1.8p1 z", "5", "", "x", "+3 inf end", "077 1.5.5 y"};
    int i;
    for (i = 0; i < 8; i++) {
        int whole = -9, read;
        float real = -9;
        char word[8] = "none", *end;
        long parsed = strtol(texts[i], &end, 0);
        double rest;
        read = sscanf(texts[i], "%i %f %3s", &whole, &real, word);
        printf("%d: %d %g %s; %ld [%s]", read, whole, real, word, parsed, end);
        rest = strtod(end, &end);
        printf(" %g [%s] %d %g\n", rest, end, atoi(texts[i]), atof(texts[i]));
    }
    {
        char key[16], letter;
        short number;
        double real;
        i = sscanf("size_1 = 70000,9;2.25 %q", "%[a-z_0-9] = %hd,%*d;%lf %%%c", key, &number, &real, &letter);
        printf("%d %s %d %g %c\n", i, key, number, real, letter);
    }
}

static int byWeight(const void *a, const void *b)
{
    return (int)(((const Sample *)a)->weight - ((const Sample *)b)->weight);
}

void strings(void)
{
    char line[40] = ",one two,,three ", names[3][8], *word, *copy;
    Sample *samples = NULL;
    int count = 0, i;
    for (word = strtok(line, " ,"); word; word = strtok(NULL, " ,"))
        strncpy(names[count++], word, 8);
    copy = strdup(strcat(strcpy(line, names[2]), "/b/c.txt"));
    printf("%s %s %s %d\n", strchr(copy, '/'), strrchr(copy, '/'), strstr(copy, "c."), (int)strcspn(copy, "."));
    printf("%d %d %d\n", strcmp(names[0], names[1]) < 0, !strncmp(names[1], "twine", 2), toupper(*copy) + !!isdigit('7'));
    free(copy);
    for (i = 0; i < 9; i++) {
        samples = realloc(samples, (i + 1) * sizeof *samples);
        samples[i].tag = 'a' + i;
        samples[i].weight = i * 7 % 5 * 0.6;
    }
    qsort(samples, 9, sizeof *samples, byWeight);
    for (i = 0; i < 9; i++)
        putchar(samples[i].tag);
    assert(count == 3 && verbosity > 0);
    free(samples);
}

void files(void)
{
    FILE *file = fopen("notes.txt", "w+");
    char line[8];
    int numbers[3] = {1, 2, 3}, back[4] = {0}, lines = 0;
    fprintf(file, "first line\n%d\n", 42);
    fputs("last", file);
    rewind(file);
    while (fgets(line, sizeof line, file) != NULL)
        printf("%d<%s>", lines++, line);
    printf(" %d %ld\n", !!feof(file), ftell(file));
    fclose(file);
    if (!(file = fopen("absent/file", "r")))
        file = fopen("numbers.bin", "wb+");
    fwrite(numbers, sizeof(int), 3, file);
    fseek(file, -8, SEEK_END);
    lines = fread(back, sizeof(int), 4, file);
    printf("%d %d %d %d\n", lines, back[0], back[1], fgetc(file));
}
