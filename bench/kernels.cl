// The kernels of emulator.cu, in OpenCL C.

#define ITEMS (1 << 22)
enum { SIDE = 384, TILE = 16, BODIES = 2048, GROUP = 128, ROWS = 2048, CUBE = 160, BINS = 256, BLOCK = 256 };

#define KERNEL(name, first, second) \
    kernel void name(global const float *first, global const float *second, global float *out)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(saxpy, x, y)
{
    int i = get_global_id(0);
    if (i < ITEMS)
        out[i] = 3 * x[i] + y[i];
}

KERNEL(multiply, a, b)
{
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), row = get_global_id(1), column = get_global_id(0);
    float sum = 0;
    for (int start = 0; start < SIDE; start += TILE) {
        left[y][x] = a[row * SIDE + start + x];
        right[y][x] = b[(start + y) * SIDE + column];
        SYNC();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        SYNC();
    }
    out[row * SIDE + column] = sum;
}

KERNEL(attract, bodies, unused)
{
    local float4 tile[GROUP];
    int i = get_global_id(0);
    float4 self = vload4(i, bodies);
    float3 sum = 0;
    for (int start = 0; start < BODIES; start += GROUP) {
        tile[get_local_id(0)] = vload4(start + get_local_id(0), bodies);
        SYNC();
        for (int j = 0; j < GROUP; j++) {
            float x = tile[j].x - self.x, y = tile[j].y - self.y, z = tile[j].z - self.z;
            float inverse = 1 / sqrt(x * x + y * y + z * z + 0.01f);
            float scale = tile[j].w * inverse * inverse * inverse;
            sum.x += x * scale, sum.y += y * scale, sum.z += z * scale;
        }
        SYNC();
    }
    vstore3(sum, i, out);
}

KERNEL(apply, matrix, vector)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < ROWS; k++)
        sum += matrix[row * ROWS + k] * vector[k];
    out[row] = sum;
}

KERNEL(smooth, in, unused)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_group_id(2), i = (z * CUBE + y) * CUBE + x;
    if (x == 0 || y == 0 || z == 0 || x == CUBE - 1 || y == CUBE - 1 || z == CUBE - 1)
        out[i] = in[i];
    else
        out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - CUBE] + in[i + CUBE] +
                                        in[i - CUBE * CUBE] + in[i + CUBE * CUBE]);
}

KERNEL(wander, unused, unused_too)
{
    int i = get_global_id(0), count = 0;
    for (unsigned n = i; n > 1 && count < 500; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    out[i] = count;
}

KERNEL(gather, places, values)
{
    int i = get_global_id(0);
    out[i] = values[(int)(places[i] * (ITEMS - 1))];
}

KERNEL(count, values, unused)
{
    atomic_add((global int *)out + (int)(values[get_global_id(0)] * (BINS - 1)), 1);
}

KERNEL(total, values, unused)
{
    local float sums[BLOCK];
    int t = get_local_id(0), i = get_group_id(0) * 2 * BLOCK + t;
    sums[t] = values[i] + values[i + BLOCK];
    SYNC();
    for (int part = BLOCK / 2; part > 0; part /= 2) {
        if (t < part)
            sums[t] += sums[t + part];
        SYNC();
    }
    if (t == 0)
        out[get_group_id(0)] = sums[0];
}
