// A Barnes-Hut n-body solver: the host builds an octree, the device walks it and integrates.
//
//   vec3-tree-legacy [--n=N] [--model=plummer|cube|coincident|outliers] [--seed=S]
//                    [--precision=float|double] [--theta=X] [--eps=E] [--dt=T] [--steps=K]
//                    [--bound=B] [--layout]

#include <stdio.h>
#include <vector>

#include <cutil_inline.h>
#include <cuport/sample.h>

#include "models.h"
#include "octree.h"

#define BLOCK 64
#define MOST_CHECKED 256

__constant__ Params<float> c_floatParams;
__constant__ Params<double> c_doubleParams;

__device__ Params<float> getParams(float)
{
    return c_floatParams;
}
__device__ Params<double> getParams(double)
{
    return c_doubleParams;
}

static void setParams(Params<float> params)
{
    cutilSafeCall(cudaMemcpyToSymbol(c_floatParams, &params, sizeof params));
}

static void setParams(Params<double> params)
{
    cutilSafeCall(cudaMemcpyToSymbol(c_doubleParams, &params, sizeof params));
}

template <class T>
__host__ __device__ void attract(vec3<T> toSource, T mass, T eps2, vec3<T> *acc, T *pot)
{
    T r2 = toSource.norm2() + eps2;
    if (r2 > 0) { // unsoftened bodies at one point exert no force
        T inverse = 1 / sqrt(r2);
        *acc = *acc + toSource * (mass * inverse * inverse * inverse);
        *pot -= mass * inverse;
    }
}

template <class T>
__global__ void computeForces(const Cell<T> *cells, const int *child, const int *next,
                              const vec3<T> *pos, const T *mass, vec3<T> *acc, T *pot)
{
    // For each open cell on the way down, the slot at which to go on.
    __shared__ int stack[MAX_DEPTH][BLOCK];
    Params<T> params = getParams(T());
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= params.n)
        return;

    vec3<T> p = pos[i], a = vec3<T>::make(0, 0, 0);
    T phi = 0;
    int depth = 0;
    stack[depth++][threadIdx.x] = 0;
    while (depth > 0) {
        int slot = stack[--depth][threadIdx.x];
        if (slot % 8 != 7)
            stack[depth++][threadIdx.x] = slot + 1;

        int held = child[slot];
        if (held > 0) {
            Cell<T> cell = cells[held];
            vec3<T> d = cell.com - p;
            if (cell.size < params.theta * (sqrt(d.norm2()) - cell.offset))
                attract(d, cell.mass, params.eps2, &a, &phi);
            else
                stack[depth++][threadIdx.x] = 8 * held;
        }
        for (int j = ~held; j >= 0; j = next[j])
            if (j != i)
                attract(pos[j] - p, mass[j], params.eps2, &a, &phi);
    }
    acc[i] = a;
    pot[i] = phi;
}

// to += from * dt * fraction: a kick or a drift.
template <class T>
__global__ void advance(vec3<T> *to, const vec3<T> *from, T fraction)
{
    Params<T> params = getParams(T());
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < params.n)
        to[i] = to[i] + from[i] * (params.dt * fraction);
}

template <class E>
static E *toDevice(const std::vector<E> &host)
{
    E *device;
    cutilSafeCall(cudaMalloc((void **)&device, host.size() * sizeof(E)));
    cutilSafeCall(cudaMemcpy(device, &host[0], host.size() * sizeof(E), cudaMemcpyHostToDevice));
    return device;
}

template <class E>
static void toHost(std::vector<E> &host, const E *device)
{
    cutilSafeCall(cudaMemcpy(&host[0], device, host.size() * sizeof(E), cudaMemcpyDeviceToHost));
}

template <class T>
struct System {
    std::vector<vec3<T>> pos, vel, acc;
    std::vector<T> mass, pot;

    explicit System(int n) : pos(n), vel(n), acc(n), mass(n), pot(n) {}
};

// Kick-drift-kick leapfrog.
template <class T>
static void simulate(System<T> &s, Params<T> params, int steps)
{
    int blocks = (params.n + BLOCK - 1) / BLOCK;
    vec3<T> *d_pos = toDevice(s.pos), *d_vel = toDevice(s.vel), *d_acc = toDevice(s.acc);
    T *d_mass = toDevice(s.mass), *d_pot = toDevice(s.pot);
    setParams(params);

    for (int step = 0; step <= steps; step++) {
        if (step > 0) {
            advance<<<blocks, BLOCK>>>(d_vel, d_acc, (T)0.5);
            advance<<<blocks, BLOCK>>>(d_pos, d_vel, (T)1);
            toHost(s.pos, d_pos);
        }
        Octree<T> tree(s.pos, s.mass);
        Cell<T> *d_cells = toDevice(tree.cells);
        int *d_child = toDevice(tree.child), *d_next = toDevice(tree.next);
        computeForces<<<blocks, BLOCK>>>(d_cells, d_child, d_next, d_pos, d_mass, d_acc, d_pot);
        if (step > 0)
            advance<<<blocks, BLOCK>>>(d_vel, d_acc, (T)0.5);
        cutilCheckMsg("a kernel launch");
        cutilSafeCall(cudaThreadSynchronize());
        cutilSafeCall(cudaFree(d_cells));
        cutilSafeCall(cudaFree(d_child));
        cutilSafeCall(cudaFree(d_next));
    }

    toHost(s.vel, d_vel);
    toHost(s.acc, d_acc);
    toHost(s.pot, d_pot);
    void *buffers[] = {d_pos, d_vel, d_acc, d_mass, d_pot};
    for (int k = 0; k < 5; k++)
        cutilSafeCall(cudaFree(buffers[k]));
}

// The distance of body i's force from a direct sum in double, relative to the sum of the pulls'
// sizes. (The net force would do badly as a scale: in the middle of a cluster it is near zero.)
template <class T>
static double forceError(const System<T> &s, int i, double eps2)
{
    vec3<double> direct = {0, 0, 0};
    double scale = 0, unused = 0;
    for (size_t j = 0; j < s.pos.size(); j++) {
        vec3<double> pull = {0, 0, 0};
        attract(s.pos[j].template as<double>() - s.pos[i].template as<double>(), (double)s.mass[j],
                eps2, &pull, &unused);
        direct = direct + pull;
        scale += sqrt(pull.norm2());
    }
    double error = sqrt((s.acc[i].template as<double>() - direct).norm2());
    return error == 0 ? 0 : error / scale;
}

template <class T>
static void printSums(const char *name, const std::vector<vec3<T>> &vectors)
{
    WeightedSum x, y, z;
    for (size_t i = 0; i < vectors.size(); i++) {
        x.add(vectors[i].x);
        y.add(vectors[i].y);
        z.add(vectors[i].z);
    }
    printf("%s %.14f %.14f %.14f\n", name, x.value(), y.value(), z.value());
}

template <class T>
static int run(const Options &options)
{
    int n = options.integer("n", 256, 0, 1 << 26);
    int model = options.choice("model", "plummer|cube|coincident|outliers");
    int steps = options.integer("steps", 1, 0, INT_MAX - 1);
    double eps = options.real("eps", 0.05, 0, 1e9);
    double bound = options.real("bound", 0.1, 0, 1);
    Params<T> params = {(T)options.real("theta", 0.5, 0, 1), (T)(eps * eps),
                        (T)options.real("dt", 0.01, 0, 1e9), n};

    Random random(options.integer("seed", 1, 0, INT_MAX));
    System<T> s(n);
    for (int i = 0; i < n; i++) {
        Body body = makeBody(model, i, n, &random);
        s.mass[i] = (T)body.mass;
        s.pos[i] = body.pos.as<T>();
        s.vel[i] = body.vel.as<T>();
    }

    unsigned int timer;
    cutilCheckError(cutCreateTimer(&timer));
    cutilCheckError(cutStartTimer(timer));
    if (n > 0)
        simulate(s, params, steps);
    cutilCheckError(cutStopTimer(timer));
    fprintf(stderr, "time: %f ms\n", cutGetTimerValue(timer));
    cutilCheckError(cutDeleteTimer(timer));

    double mass = 0, kinetic = 0, potential = 0;
    for (int i = 0; i < n; i++) {
        mass += s.mass[i];
        kinetic += 0.5 * s.mass[i] * s.vel[i].template as<double>().norm2();
        potential += 0.5 * s.mass[i] * s.pot[i];
    }
    printf("bodies %d\nmass %.14f\nkinetic %.14f\npotential %.14f\n", n, mass, kinetic, potential);
    printSums("positions", s.pos);
    printSums("velocities", s.vel);
    printSums("accelerations", s.acc);

    int checked = min(n, MOST_CHECKED), beyond = 0;
    double worst = 0;
    for (int k = 0; k < checked; k++) {
        double error = forceError(s, (long long)k * n / checked, eps * eps);
        beyond += !(error <= bound);
        worst = fmax(worst, error);
    }
    fprintf(stderr, "worst force error: %e\n", worst);
    printf("forces beyond the bound from a direct sum: %d of %d\n", beyond, checked);
    return beyond ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    Options options(argc, argv);
    cutilDeviceInit(argc, argv);
    if (options.flag("layout"))
        return printLayouts<Layouts>();
    return options.choice("precision", "float|double") ? run<double>(options) : run<float>(options);
}
