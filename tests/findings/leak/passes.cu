#include <vector>

#include "../twin.h"

static void frame(bool leaks)
{
    float *now, *before;
    cudaMalloc(&now, 400);
    cudaMalloc(&before, 400); //~ leak: 40 allocations from this line are never freed, and hold 16000 bytes
    cudaFree(now);
    if (!leaks)
        cudaFree(before);
}

struct Node {
    Node *next;
};

void program(bool)
{
    // These are never freed either, but the program keeps its pointers to them.
    std::vector<float *> rows;
    Node *list = 0, **table = zeros<Node *>(40);
    for (int pass = 0; pass < 40; pass++) {
        frame(bug() == 0);
        rows.push_back(zeros<float>(8) + 2);
        Node *node = zeros<Node>(1), *cell = zeros<Node>(1);
        cudaMemcpy(node, &list, sizeof list, cudaMemcpyHostToDevice), list = node;
        cudaMemcpy(table + pass, &cell, sizeof cell, cudaMemcpyHostToDevice);

        static void *pitched, *managed;
        size_t pitch;
        cudaFree(bug() == 1 ? 0 : pitched), cudaFree(bug() == 2 ? 0 : managed);
        cudaMallocPitch(&pitched, &pitch, 100, 2); //~ leak: 40 allocations
        cudaMallocManaged(&managed, 8); //~ leak: hold 320 bytes
    }
    cudaDeviceReset();
}
