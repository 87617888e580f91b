// Pointers that are read from memory are checked ones: in tables, in lists and in trees.
#include "../arrays.h"

struct Link { int value; Link *next; };

__global__ void rowSums(float **rows, float *sums)
{
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum += rows[threadIdx.x][i];
    sums[threadIdx.x] = rows[threadIdx.x][0] = sum;
}

__global__ void build(Link **head, int count)
{
    *head = NULL;
    for (int i = 0; i < count; i++) {
        Link *link = i % 2 ? new Link : (Link *)malloc(sizeof(Link));
        link->value = i * i;
        link->next = *head;
        *head = link;
    }
}

__device__ int total(const Link *link) { return link ? link->value - 2 * total(link->next) : 0; }

__global__ void dropOdd(Link **head, int *out)
{
    for (Link **at = head; *at;) {
        Link *link = *at;
        if (link->value & 1) {
            *at = link->next;
            delete link;
        } else {
            at = &link->next;
        }
    }
    *out = total(*head);
}

__global__ void shifted(const int *from, int *to)
{
    for (int i = 1; i < 6; i++)
        to[i] = from[i - 1] + 1;
}

int main()
{
    float *rows[2] = {numbers<float>(4), numbers<float>(6) + 2};
    rowSums<<<1, 2>>>(uploaded(rows, 2), numbers<float>(2));
    Link **head = (Link **)numbers<long>(1);
    build<<<1, 1>>>(head, 6);
    dropOdd<<<1, 1>>>(head, numbers<int>(1));
    int *both = numbers<int>(6);
    shifted<<<1, 1>>>(both, both);
    return finished();
}
