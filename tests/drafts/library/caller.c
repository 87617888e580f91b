#include <stdio.h>
#include <stdlib.h>

#include "series.h"

int main(int argc, char **argv)
{
    float start[3] = {1, 2, 3}, first[3], second[3], *rows[2] = {first, second}, *last;
    Table table = {2, rows, NULL};
    Series *series = series_open(start, 3);
    start[1] = 20;
    printf("before\n");
    series_advance(series, argv[argc - 1], &table);
    last = series_last(series);
    printf("%s: %g %g %g\n", table.title, first[1], second[2], last[0]);
    free(last);
    free(table.title);
    series_close(series);
    return 0;
}
