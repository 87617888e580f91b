#include <pthread.h>

#include "../twin.h"

texture<float> heat;

__global__ void relax(float *cells, int reach)
{
    const int i = blockIdx.x * 64 + threadIdx.x;
    const float sides = tex1Dfetch(heat, i + reach); //~ race: bound to memory that the same launch writes
    cells[i] = sides + i + 1; //~ the write
}

__global__ void again(float *cells, int from)
{
    cells[threadIdx.x] = -1;
    __syncthreads();
    cells[64 + threadIdx.x] = tex1Dfetch(heat, from + threadIdx.x); //~ race: the same launch writes
}

static pthread_barrier_t both;

static void *filter(void *)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    float *in = zeros<float>(64), *out = zeros<float>(64);
    pthread_mutex_lock(&turn);
    cudaBindTexture(0, heat, in, 256); //~ race: another host thread binds the same texture reference
    if (bug() == 2)
        pthread_mutex_unlock(&turn), pthread_barrier_wait(&both), pthread_mutex_lock(&turn);
    relax<<<1, 64>>>(out, 0);
    pthread_mutex_unlock(&turn);
    return 0;
}

void program(bool)
{
    float *cells = zeros<float>(512);
    cudaBindTexture(0, heat, cells, 2048);
    relax<<<4, 64>>>(cells, bug() == 0 ? 1 : 0);
    relax<<<4, 64>>>(cells, 256);
    again<<<1, 64>>>(cells, bug() == 1 ? 0 : 128);

    pthread_t other;
    pthread_barrier_init(&both, 0, 2);
    pthread_create(&other, 0, filter, 0);
    filter(0);
    pthread_join(other, 0);
}
