// Each constructor and destructor leaves its mark in a trace, so a missing one or a wrong order shows.
#include "../arrays.h"

struct Noted {
    unsigned &trace, id;
    __device__ Noted(unsigned &trace, unsigned id) : trace(trace), id(id) { trace = trace * 31 + id; }
    __device__ Noted(const Noted &other) : trace(other.trace), id(other.id + 10) { trace = trace * 31 + id; }
    __device__ ~Noted() { trace = trace * 37 + id; }
};

__device__ unsigned raised(Noted copy) { return ++copy.id; }
__device__ Noted noted(unsigned &trace) { return Noted(trace, 5); }

__global__ void temporaries(unsigned *out)
{
    unsigned trace = 0;
    unsigned sum = Noted(trace, 1).id;
    Noted kept(trace, 2);
    sum += raised(kept);
    noted(trace);
    if (threadIdx.x > 0 && Noted(trace, 3).id == 3)
        sum += trace;
    {
        const Noted &longer = noted(trace);
        sum += trace + longer.id;
    }
    out[threadIdx.x] = trace + sum;
}

__global__ void jumping(unsigned *out)
{
    unsigned trace = 0, rounds = 0;
    Noted outer(trace, 1);
again:
    {
        Noted inner(trace, 2);
        if (++rounds < 3)
            goto again;
        Noted late(trace, 3);
        if (threadIdx.x == 1)
            goto done;
        trace++;
    }
done:
    (threadIdx.x ? trace : rounds) += 7;
    out[threadIdx.x] = trace + rounds;
}

int main()
{
    temporaries<<<1, 2>>>(numbers<unsigned>(2));
    jumping<<<1, 2>>>(numbers<unsigned>(2));
    return finished();
}
