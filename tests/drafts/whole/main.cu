// A program of several sources, whose drafted port has to print what it prints with glibc and libstdc++.
#include <cutil_inline.h>
#include <getopt.h>

#include "parts.h"

int verbosity = 1;
static int isQuick;

static void options(int argc, char **argv)
{
    static struct option longs[] = {{"size", required_argument, 0, 's'}, {"quick", no_argument, &isQuick, 7}, {0, 0, 0, 0}};
    int letter, index = -1;
    while ((letter = getopt_long(argc, argv, "vs:n::", longs, &index)) != -1) {
        printf("option %d %s %d\n", letter, optarg ? optarg : "-", index);
        verbosity += letter == 'v';
    }
    for (; optind < argc; optind++)
        printf("word %s\n", argv[optind]);
    printf("%d %d\n", verbosity, isQuick);
}

int main(int argc, char **argv)
{
    int count = 40;
    cutGetCmdLineArgumenti(argc, (const char **)argv, "size", &count);
    options(argc, argv);
    formats();
    scans();
    strings();
    files();
    streams();
    objects(count);
    onDevice(count);
    use_standard_library(count);
    return verbosity > 3 ? 3 : 0;
}
