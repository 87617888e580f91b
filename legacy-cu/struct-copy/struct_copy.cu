// Copies structs to the device, changes them in a kernel and copies them back.
//
//   struct-copy-legacy [--mode=reported|one|array|layout] [--n=N] [--seed=S]

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>
#include <cuport/sample.h>

#include "point.h"

#define BLOCK 128

enum Mode { REPORTED, ONE, ARRAY, LAYOUT };

__global__ void transform(Point *points, InputStruct *inputs, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    Point *p = &points[i];
    InputStruct *in = &inputs[i];
    float3 old = p->x;
    float scale = (float)in->scale;

    p->x.x = old.x * scale + in->shift.x;
    p->x.y = old.y * scale + in->shift.y;
    p->x.z = old.z * scale + in->shift.z;
    p->y.x += in->step;
    p->y.y -= in->step;
    p->y.z ^= in->step;
    p->z = in->mirror ? -p->z : p->z + 1.0f;
    p->w += 1;

    in->mirror = !in->mirror;
    in->scale *= 0.5;
    in->shift = old;
    in->step = p->w;
}

static void fillPoint(Point *p)
{
    p->x = make_float3(1, 2, 3);
    p->y = make_int3(1, 2, 3);
    p->z = 10;
    p->w = 3;
}

// The report's steps, with the one that was missing: the copy back.
static void reported()
{
    Point *a = (Point *)malloc(sizeof(Point));
    Point *d_a = NULL;
    fillPoint(a);

    CUDA_SAFE_CALL(cudaMalloc((void **)&d_a, sizeof(Point)));
    CUDA_SAFE_CALL(cudaMemcpy(d_a, a, sizeof(Point), cudaMemcpyHostToDevice));
    if (d_a != NULL)
        printf("the copy exists\n");

    Point back;
    CUDA_SAFE_CALL(cudaMemcpy(&back, d_a, sizeof(Point), cudaMemcpyDeviceToHost));
    printf("z = %f\n", back.z);

    CUDA_SAFE_CALL(cudaFree(d_a));
    free(a);
}

static void roundTrip(Point *points, InputStruct *inputs, int n)
{
    Point *d_points;
    InputStruct *d_inputs;
    if (n == 0)
        return;
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_points, n * sizeof(Point)));
    CUDA_SAFE_CALL(cudaMalloc((void **)&d_inputs, n * sizeof(InputStruct)));
    CUDA_SAFE_CALL(cudaMemcpy(d_points, points, n * sizeof(Point), cudaMemcpyHostToDevice));
    CUDA_SAFE_CALL(cudaMemcpy(d_inputs, inputs, n * sizeof(InputStruct), cudaMemcpyHostToDevice));

    transform<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(d_points, d_inputs, n);
    CUT_CHECK_ERROR("transform");
    CUDA_SAFE_CALL(cudaThreadSynchronize());

    CUDA_SAFE_CALL(cudaMemcpy(points, d_points, n * sizeof(Point), cudaMemcpyDeviceToHost));
    CUDA_SAFE_CALL(cudaMemcpy(inputs, d_inputs, n * sizeof(InputStruct), cudaMemcpyDeviceToHost));
    CUDA_SAFE_CALL(cudaFree(d_points));
    CUDA_SAFE_CALL(cudaFree(d_inputs));
}

static void print(const Point *points, const InputStruct *inputs, int n)
{
    Digest integers;
    WeightedSum floats;
    printf("structs: %d\n", n);
    for (int i = 0; i < n; i++) {
        const Point *p = &points[i];
        const InputStruct *in = &inputs[i];
        if (i < 2) {
            printf("point %d: x = %f %f %f, y = %d %d %d, z = %f, w = %d\n", i, p->x.x, p->x.y,
                   p->x.z, p->y.x, p->y.y, p->y.z, p->z, p->w);
            printf("input %d: mirror = %d, scale = %f, shift = %f %f %f, step = %d\n", i,
                   in->mirror, in->scale, in->shift.x, in->shift.y, in->shift.z, in->step);
        }
        int exact[] = {p->y.x, p->y.y, p->y.z, p->w, in->mirror, in->step};
        double rounded[] = {p->x.x,    p->x.y,      p->x.z,      p->z,
                            in->scale, in->shift.x, in->shift.y, in->shift.z};
        for (int k = 0; k < 6; k++)
            integers.add(exact[k]);
        for (int k = 0; k < 8; k++)
            floats.add(rounded[k]);
    }
    printf("digest of the integers: 0x%016llx\n", integers.hash);
    printf("weighted sum of the floats: %.9f\n", floats.value());
}

static void one()
{
    Point point;
    InputStruct input = {1, 2.0, {0.5f, 0.25f, -1.0f}, 7};
    fillPoint(&point);
    roundTrip(&point, &input, 1);
    print(&point, &input, 1);
}

static void array(int n, int seed)
{
    Point *points = (Point *)malloc(n * sizeof(Point));
    InputStruct *inputs = (InputStruct *)malloc(n * sizeof(InputStruct));
    Random random(seed);
    for (int i = 0; i < n; i++) {
        float f[7];
        int k[5];
        for (int j = 0; j < 7; j++)
            f[j] = (float)(2 * random.unit() - 1);
        for (int j = 0; j < 5; j++)
            k[j] = (int)random.below(2000001) - 1000000;
        points[i].x = make_float3(f[0], f[1], f[2]);
        points[i].y = make_int3(k[0], k[1], k[2]);
        points[i].z = f[3];
        points[i].w = k[3];
        inputs[i].mirror = random.below(2);
        inputs[i].scale = 2 * random.unit();
        inputs[i].shift = make_float3(f[4], f[5], f[6]);
        inputs[i].step = k[4];
    }
    roundTrip(points, inputs, n);
    print(points, inputs, n);
    free(points);
    free(inputs);
}

int main(int argc, char **argv)
{
    Options options(argc, argv);
    int mode = options.choice("mode", "reported|one|array|layout");
    int n = options.integer("n", 1000, 0, 1 << 26);
    int seed = options.integer("seed", 1, 0, INT_MAX);
    CUT_DEVICE_INIT(argc, argv);

    switch (mode) {
    case REPORTED:
        reported();
        break;
    case ONE:
        one();
        break;
    case ARRAY:
        array(n, seed);
        break;
    case LAYOUT:
        return printLayouts<Layouts>();
    }
    cudaThreadExit();
    return 0;
}
