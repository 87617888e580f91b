#ifndef VEC3_H
#define VEC3_H

#include <cuda_runtime.h>

// 12 bytes for float and 24 for double, on the host and on the device. It needs no padding.
template <class T>
class vec3
{
  public:
    T x, y, z;

    __host__ __device__ static vec3 make(T x, T y, T z)
    {
        vec3 v = {x, y, z};
        return v;
    }
    __host__ __device__ vec3 operator+(vec3 v) const { return make(x + v.x, y + v.y, z + v.z); }
    __host__ __device__ vec3 operator-(vec3 v) const { return make(x - v.x, y - v.y, z - v.z); }
    __host__ __device__ vec3 operator*(T s) const { return make(x * s, y * s, z * s); }
    __host__ __device__ T norm2() const { return x * x + y * y + z * z; }

    template <class U>
    __host__ __device__ vec3<U> as() const
    {
        return vec3<U>::make((U)x, (U)y, (U)z);
    }
};

#endif
