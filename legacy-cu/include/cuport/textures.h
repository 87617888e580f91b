/* Texture and surface references, on texture and surface objects.
 *
 * cuport's nvcc turns `texture<...> t;` into `__constant__ cuportTexture<...> t;`. The program sets
 * attributes in the host's copy; binding puts an object into the device's. */
#ifndef CUPORT_TEXTURES_H
#define CUPORT_TEXTURES_H

struct textureReference {
    cudaTextureObject_t object; /* first, where driver.h expects it */
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
    int sRGB;
    cudaTextureReadMode readMode;
};

/* The format of an element type, and what it is read as under cudaReadModeNormalizedFloat. */
template <class T>
struct CuportTexel;

#define CUPORT_TEXEL(T, Scalar, count, kind, Floats)                                               \
    template <>                                                                                    \
    struct CuportTexel<T> {                                                                        \
        enum { bits_ = 8 * sizeof(Scalar), count_ = count, kind_ = cudaChannelFormatKind##kind };  \
        typedef Floats Normalized;                                                                 \
    };
#define CUPORT_TEXELS(Scalar, stem, kind)                                                          \
    CUPORT_TEXEL(Scalar, Scalar, 1, kind, float)                                                   \
    CUPORT_TEXEL(stem##1, Scalar, 1, kind, float1)                                                 \
    CUPORT_TEXEL(stem##2, Scalar, 2, kind, float2) CUPORT_TEXEL(stem##4, Scalar, 4, kind, float4)

/* clang-format off */
CUPORT_TEXEL(char, char, 1, Signed, float)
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
    typedef int CuportIsReference; /* host code may use it, unlike other device variables */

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
              {Texel::bits_, Texel::count_ > 1 ? Texel::bits_ : 0, Texel::count_ > 2 ? Texel::bits_ : 0,
               Texel::count_ > 2 ? Texel::bits_ : 0, cudaChannelFormatKind(Texel::kind_)},
              0,
              int(Texel::kind_) == cudaChannelFormatKindFloat ? cudaReadModeElementType : mode}
    {
    }
#endif
};

struct CuportBinding {
    const textureReference *reference;
    textureReference made; /* the attributes that the object was made with, and the object */
    cudaResourceDesc resource;
    int device;
    CuportBinding *next;
};

/* Each thread binds for itself, as it did when a thread had a context of its own. */
inline CuportBinding *&cuportBindings()
{
    static __thread CuportBinding *first;
    return first;
}

inline cudaError_t cuportMakeObject(CuportBinding &binding)
{
    const textureReference now = *binding.reference;
    cudaTextureDesc sampling = cudaTextureDesc();
    memcpy(sampling.addressMode, now.addressMode, sizeof now.addressMode);
    sampling.readMode = now.readMode, sampling.sRGB = now.sRGB;
    /* Plain memory is only ever fetched from. */
    if (binding.resource.resType != cudaResourceTypeLinear)
        sampling.filterMode = now.filterMode, sampling.normalizedCoords = now.normalized;
    const cudaTextureObject_t old = binding.made.object;
    binding.made = now;
    cudaError_t error =
        cudaCreateTextureObject(&binding.made.object, &binding.resource, &sampling, NULL);
    /* This waits for the kernels that use the old object. */
    if (error == cudaSuccess)
        error = cudaMemcpyToSymbol((const void *)binding.reference, &binding.made.object,
                                   sizeof old, 0, cudaMemcpyHostToDevice);
    if (old && old != binding.made.object && cudaPeekAtLastError() == cudaSuccess &&
        cudaDestroyTextureObject(old) != cudaSuccess)
        cudaGetLastError(); /* a reset has destroyed it */
    return error;
}

/* Attributes could be changed at any time before a launch. */
inline void cuportRefreshTextures()
{
    const size_t start = sizeof(cudaTextureObject_t), size = sizeof(textureReference) - start;
    int device = 0;
    for (CuportBinding *binding = cuportBindings(); binding; binding = binding->next)
        if (binding->made.object &&
            memcmp((char *)&binding->made + start, (const char *)binding->reference + start,
                   size) &&
            cudaGetDevice(&device) == cudaSuccess && device == binding->device)
            cuportMakeObject(*binding);
}

inline CuportBinding &cuportBinding(const textureReference *reference)
{
    int device = 0;
    cudaGetDevice(&device);
    for (CuportBinding *binding = cuportBindings(); binding; binding = binding->next)
        if (binding->reference == reference && binding->device == device)
            return *binding;
    const CuportBinding fresh = {reference, textureReference(), cudaResourceDesc(), device,
                                 cuportBindings()};
    return *(cuportBindings() = new CuportBinding(fresh));
}

inline cudaError_t cuportBind(const textureReference *reference, const cudaResourceDesc &resource)
{
    CuportBinding &binding = cuportBinding(reference);
    binding.resource = resource;
    cuportBeforeLaunch = cuportRefreshTextures;
    return cuportMakeObject(binding);
}

/* Rounds `memory` down to where a texture may start. The caller has to take the difference. */
inline bool cuportAlign(size_t *offset, const void *&memory, size_t &excess)
{
    excess = (size_t)memory % 512;
    memory = (const char *)memory - excess;
    if (offset)
        *offset = excess;
    return offset || excess == 0;
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference *reference,
                                   const void *memory, const cudaChannelFormatDesc *format,
                                   size_t size = UINT_MAX)
{
    const size_t most = (size_t(1) << 24) * (format->x + format->y + format->z + format->w);
    cudaResourceDesc resource = cudaResourceDesc();
    size_t excess;
    if (!cuportAlign(offset, memory, excess))
        return cudaErrorInvalidValue;
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = (void *)memory, resource.res.linear.desc = *format;
    resource.res.linear.sizeInBytes = size == UINT_MAX ? most : size + excess;
    return size ? cuportBind(reference, resource) : cudaSuccess;
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *reference,
                                     const void *memory, const cudaChannelFormatDesc *format,
                                     size_t width, size_t height, size_t pitch)
{
    const size_t bits = format->x + format->y + format->z + format->w;
    cudaResourceDesc resource = cudaResourceDesc();
    size_t excess;
    if (!cuportAlign(offset, memory, excess) || bits == 0)
        return cudaErrorInvalidValue;
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D.devPtr = (void *)memory, resource.res.pitch2D.desc = *format;
    resource.res.pitch2D.width = width + 8 * excess / bits, resource.res.pitch2D.height = height;
    resource.res.pitch2D.pitchInBytes = pitch;
    return cuportBind(reference, resource);
}

inline cudaResourceDesc cuportResource(cudaArray_const_t array)
{
    cudaResourceDesc resource = cudaResourceDesc();
    resource.resType = cudaResourceTypeArray, resource.res.array.array = (cudaArray_t)array;
    return resource;
}

/* An array knows its own format. */
inline cudaError_t cudaBindTextureToArray(const textureReference *reference,
                                          cudaArray_const_t array, const cudaChannelFormatDesc *)
{
    return cuportBind(reference, cuportResource(array));
}

/* Programs unbind while their kernels still run, so the object stays until the next binding. */
inline cudaError_t cudaUnbindTexture(const textureReference *reference)
{
    return reference ? cudaSuccess : cudaErrorInvalidTexture;
}

inline cudaError_t cudaGetTextureReference(const textureReference **reference, const void *name)
{
    *reference = (const textureReference *)cuportNamed(name);
    for (const CuportName *known = cuportNames; known; known = known->next)
        if (known->address == *reference)
            return cudaSuccess;
    return cudaErrorInvalidTexture;
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &texture,
                                   const void *memory, const cudaChannelFormatDesc &format,
                                   size_t size = UINT_MAX)
{
    return cudaBindTexture(offset, &texture, memory, &format, size);
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &texture,
                                   const void *memory, size_t size = UINT_MAX)
{
    return cudaBindTexture(offset, &texture, memory, &texture.channelDesc, size);
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &texture,
                                     const void *memory, const cudaChannelFormatDesc &format,
                                     size_t width, size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, &texture, memory, &format, width, height, pitch);
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &texture,
                                     const void *memory, size_t width, size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, &texture, memory, &texture.channelDesc, width, height, pitch);
}

inline cudaError_t cudaBindTextureToArray(const textureReference &texture, cudaArray_const_t array,
                                          const cudaChannelFormatDesc & = cudaChannelFormatDesc())
{
    return cudaBindTextureToArray(&texture, array, NULL);
}

inline cudaError_t cudaUnbindTexture(const textureReference &texture)
{
    return cudaUnbindTexture(&texture);
}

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

/* A surface reference stands wherever its object does. */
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
