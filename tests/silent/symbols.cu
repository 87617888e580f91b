// Right uses of device variables by host code. None may give a finding or a warning.
#include <assert.h>

struct Settings {
    int gain;
};
__constant__ char *text;
__constant__ char letters[4];
__device__ Settings settings[20000];
__device__ const int base = 40;

__global__ void spell() { *text = letters[1] + settings[0].gain + base; }

int main()
{
    char *device, result, name[] = "letters";
    const Settings chosen = {2};
    cudaMalloc(&device, 1);
    assert(cudaMemcpyToSymbol(text, &device, sizeof device) == cudaSuccess);
    assert(cudaMemcpyToSymbol(letters, "000", 4) == cudaSuccess);
    assert(cudaMemcpyToSymbol(name, "123", 4) == cudaSuccess);
    assert(cudaMemcpyToSymbol("settings", &chosen, sizeof chosen) == cudaSuccess);
    spell<<<1, 1>>>();
    cudaMemcpy(&result, device, 1, cudaMemcpyDeviceToHost);
    assert(result == '2' + chosen.gain + base);
}
