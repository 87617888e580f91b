/* Texture and surface references, implemented with texture and surface objects.
 *
 * cuport's nvcc turns `texture<...> t;` into `__constant__ cuportTexture<...> t;`. The program sets
 * attributes in the host's copy; bindings.h stores a texture object in the device's copy. */
#ifndef CUPORT_TEXTURES_H
#define CUPORT_TEXTURES_H

/* The format of an element type, and what it is read as under cudaReadModeNormalizedFloat. */
template <class T>
struct CuportTexel;

#define CUPORT_TEXEL(T, Scalar, stem, count, kind, Floats)                                         \
    template <>                                                                                    \
    struct CuportTexel<T> {                                                                        \
        enum { bits_ = 8 * sizeof(Scalar), count_ = count, kind_ = cudaChannelFormatKind##kind };  \
        typedef Floats Normalized;                                                                 \
        typedef stem##4 Four;                                                                      \
    };
#define CUPORT_TEXELS(Scalar, stem, kind)                                                          \
    CUPORT_TEXEL(Scalar, Scalar, stem, 1, kind, float)                                             \
    CUPORT_TEXEL(stem##1, Scalar, stem, 1, kind, float1)                                           \
    CUPORT_TEXEL(stem##2, Scalar, stem, 2, kind, float2)                                           \
    CUPORT_TEXEL(stem##4, Scalar, stem, 4, kind, float4)

/* clang-format off */
CUPORT_TEXEL(char, char, char, 1, Signed, float)
CUPORT_TEXELS(signed char, char, Signed)
CUPORT_TEXELS(unsigned char, uchar, Unsigned)
CUPORT_TEXELS(short, short, Signed)
CUPORT_TEXELS(unsigned short, ushort, Unsigned)
CUPORT_TEXELS(int, int, Signed)
CUPORT_TEXELS(unsigned, uint, Unsigned)
CUPORT_TEXELS(float, float, Float)
/* clang-format on */

template <class T, cudaTextureReadMode mode>
struct CuportRead {
    typedef T Type;
};

template <class T>
struct CuportRead<T, cudaReadModeNormalizedFloat> {
    typedef typename CuportTexel<T>::Normalized Type;
};

template <class T, int type = cudaTextureType1D, cudaTextureReadMode mode = cudaReadModeElementType>
struct cuportTexture : textureReference {
    typedef typename CuportRead<T, mode>::Type Read;
    typedef CuportTexel<T> Texel;
    typedef int CuportIsReference; /* marks a device variable that host code may use */

#if __cplusplus >= 201103
    __host__
        __device__ constexpr cuportTexture(int normalized = 0,
                                           cudaTextureFilterMode filter = cudaFilterModePoint,
                                           cudaTextureAddressMode address = cudaAddressModeClamp)
        : textureReference{
              0,
              normalized,
              filter,
              {address, address, address},
              {Texel::bits_, Texel::count_ > 1 ? Texel::bits_ : 0,
               Texel::count_ > 2 ? Texel::bits_ : 0, Texel::count_ > 2 ? Texel::bits_ : 0,
               cudaChannelFormatKind(Texel::kind_)},
              0,
              int(Texel::kind_) == cudaChannelFormatKindFloat ? cudaReadModeElementType : mode}
    {
    }
#endif
};

#define CUPORT_LIST(...) __VA_ARGS__
#define CUPORT_FETCH(name, parameters, arguments)                                                  \
    template <class T, int type, cudaTextureReadMode mode>                                         \
    __device__ __forceinline__ typename CuportRead<T, mode>::Type name(                            \
        const cuportTexture<T, type, mode> &texture, CUPORT_LIST parameters)                       \
    {                                                                                              \
        return name<typename CuportRead<T, mode>::Type>(texture.object, CUPORT_LIST arguments);    \
    }

CUPORT_FETCH(tex1Dfetch, (int x), (x))
CUPORT_FETCH(tex1D, (float x), (x))
CUPORT_FETCH(tex2D, (float x, float y), (x, y))
CUPORT_FETCH(tex3D, (float x, float y, float z), (x, y, z))
CUPORT_FETCH(tex1DLayered, (float x, int layer), (x, layer))
CUPORT_FETCH(tex2DLayered, (float x, float y, int layer), (x, y, layer))
CUPORT_FETCH(texCubemap, (float x, float y, float z), (x, y, z))
CUPORT_FETCH(texCubemapLayered, (float x, float y, float z, int layer), (x, y, z, layer))

/* One channel of the four texels around a point. */
template <class T, int type, cudaTextureReadMode mode>
__device__ __forceinline__ typename CuportTexel<typename CuportRead<T, mode>::Type>::Four
tex2Dgather(const cuportTexture<T, type, mode> &texture, float x, float y, int channel = 0)
{
    typedef typename CuportTexel<typename CuportRead<T, mode>::Type>::Four Four;
    return tex2Dgather<Four>(texture.object, x, y, channel);
}

/* A surface reference converts to its surface object, so CUDA's surface functions accept it. */
template <class T, int type = 1>
struct cuportSurface {
    typedef int CuportIsReference;
    cudaSurfaceObject_t object;

    __device__ operator cudaSurfaceObject_t() const { return object; }
};

template <class T, int type>
cudaError_t cudaBindSurfaceToArray(const cuportSurface<T, type> &surface, cudaArray_const_t array,
                                   const cudaChannelFormatDesc & = cudaChannelFormatDesc())
{
    const cudaResourceDesc resource = cuportResource(array);
    cudaSurfaceObject_t object;
    const cudaError_t error = cudaCreateSurfaceObject(&object, &resource);
    return error ? error : cudaMemcpyToSymbol(surface, &object, sizeof object);
}

#endif
