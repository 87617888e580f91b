// The program writes floats with fwrite, structs with an ofstream, and a log that has a timing.
// Right port that must pass: it rounds the heights of c.bin another way. Slip that must be caught: `third` is an f32.
#include <fstream>
#include <stdio.h>
#include <time.h>

#define N 64

struct Probe {
    int index;
    double third;
};

__global__ void rise(float *heights)
{
    heights[threadIdx.x] = 1.1f + threadIdx.x;
}

int main()
{
    int count = N;
    float heights[N], *d;
    Probe probes[N];
    clock_t start = clock();
    cudaMalloc((void **)&d, sizeof heights);
    rise<<<1, N>>>(d);
    cudaMemcpy(heights, d, sizeof heights, cudaMemcpyDeviceToHost);
    for (int i = 0; i < N; i++) {
        probes[i].index = i;
        probes[i].third = i / 3.0;
        heights[i] /= 7;
    }

    FILE *file = fopen("c.bin", "wb");
    fprintf(file, "heights\n");
    fwrite(&count, sizeof count, 1, file);
    fwrite(heights, sizeof(float), N, file);
    fclose(file);
    std::ofstream out("cpp.bin", std::ios::binary);
    out << "v1";
    for (int i = 0; i < N; i++)
        out.write((const char *)&probes[i], sizeof(Probe));
    std::ofstream("run.log") << N << " heights in " << clock() - start << " ticks\n";
    printf("Done\n");
    return 0;
}
