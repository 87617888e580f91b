#include <stdio.h>
#include <string.h>

#include "series.h"

struct Series {
    const float *start;
    float *values;
    int count;
};

__global__ void step(float *values) { values[threadIdx.x] = 2 * values[threadIdx.x] + threadIdx.x; }

Series *series_open(const float *start, int count)
{
    Series *series = new Series;
    series->start = start;
    series->count = count;
    cudaMalloc(&series->values, count * sizeof(float));
    return series;
}

void series_advance(Series *series, const char *name, Table *table)
{
    size_t bytes = series->count * sizeof(float);
    cudaMemcpy(series->values, series->start, bytes, cudaMemcpyDefault);
    for (int row = 0; row < table->rows; row++) {
        step<<<1, series->count>>>(series->values);
        cudaMemcpy(table->values[row], series->values, bytes, cudaMemcpyDeviceToHost);
    }
    table->title = strdup(name);
    printf("advanced %s\n", name);
}

float *series_last(Series *series)
{
    float *last = (float *)malloc(series->count * sizeof(float));
    cudaMemcpy(last, series->values, series->count * sizeof(float), cudaMemcpyDeviceToHost);
    return last;
}

void series_close(Series *series)
{
    cudaFree(series->values);
    delete series;
}
