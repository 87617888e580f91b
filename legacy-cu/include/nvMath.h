/* Vectors and matrices for host code. Matrices are stored column by column, as in OpenGL. */
#ifndef CUPORT_NVMATH_H
#define CUPORT_NVMATH_H
#pragma GCC system_header

#include <math.h>

#define NV_PI 3.14159265358979323846f

namespace nv
{
/* clang-format off */
#define CUPORT_NV_OPERATOR(V, N, op) \
    V &operator op##=(const V &other) { for (int i = 0; i < N; i++) (*this)[i] op##= other[i]; return *this; } \
    V &operator op##=(T factor) { return *this op##= V(factor); } \
    friend V operator op(V a, const V &b) { return a op##= b; } \
    friend V operator op(V a, T b) { return a op##= b; }

#define CUPORT_NV_VECTOR(V, N) \
    typedef T value_type; \
    explicit V(const T *values) { for (int i = 0; i < N; i++) (*this)[i] = values[i]; } \
    int size() const { return N; } \
    const T *get_value() const { return &x; } \
    operator T *() { return &x; } \
    operator const T *() const { return &x; } \
    T &operator[](int i) { return ((T *)this)[i]; } \
    const T &operator[](int i) const { return ((const T *)this)[i]; } \
    CUPORT_NV_OPERATOR(V, N, +) CUPORT_NV_OPERATOR(V, N, -) CUPORT_NV_OPERATOR(V, N, *) CUPORT_NV_OPERATOR(V, N, /) \
    friend V operator*(T a, const V &b) { return b * a; } \
    friend V operator-(const V &a) { return a * T(-1); } \
    friend bool operator==(const V &a, const V &b) { for (int i = 0; i < N; i++) if (a[i] != b[i]) return false; return true; } \
    friend bool operator!=(const V &a, const V &b) { return !(a == b); } \
    friend T dot(const V &a, const V &b) { T sum = 0; for (int i = 0; i < N; i++) sum += a[i] * b[i]; return sum; } \
    friend T square_norm(const V &a) { return dot(a, a); } \
    friend T length(const V &a) { return (T)sqrt(dot(a, a)); } \
    friend V normalize(const V &a) { return dot(a, a) > 0 ? a / length(a) : a; }

template <class T> struct vec4;

template <class T> struct vec2 {
    T x, y;
    vec2(T all = 0) : x(all), y(all) {}
    vec2(T x, T y) : x(x), y(y) {}
    CUPORT_NV_VECTOR(vec2, 2)
};

template <class T> struct vec3 {
    T x, y, z;
    vec3(T all = 0) : x(all), y(all), z(all) {}
    vec3(T x, T y, T z) : x(x), y(y), z(z) {}
    vec3(const vec2<T> &v, T z) : x(v.x), y(v.y), z(z) {}
    explicit vec3(const vec4<T> &v) : x(v.x), y(v.y), z(v.z) {}
    CUPORT_NV_VECTOR(vec3, 3)
    friend vec3 cross(const vec3 &a, const vec3 &b) { return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x); }
};

template <class T> struct vec4 {
    T x, y, z, w;
    vec4(T all = 0) : x(all), y(all), z(all), w(all) {}
    vec4(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
    vec4(const vec3<T> &v, T w) : x(v.x), y(v.y), z(v.z), w(w) {}
    CUPORT_NV_VECTOR(vec4, 4)
};
/* clang-format on */

template <class T>
class matrix4
{
    vec4<T> columns[4];

  public:
    matrix4() { make_identity(); }

    void make_identity()
    {
        for (int i = 0; i < 4; i++)
            columns[i] = vec4<T>(), columns[i][i] = 1;
    }

    const T *get_value() const { return columns[0].get_value(); }
    T &operator()(int row, int column) { return columns[column][row]; }
    const T &operator()(int row, int column) const { return columns[column][row]; }
    vec4<T> get_column(int i) const { return columns[i]; }
    vec4<T> get_row(int i) const
    {
        return vec4<T>(columns[0][i], columns[1][i], columns[2][i], columns[3][i]);
    }
    void set_translate(const vec3<T> &v) { columns[3] = vec4<T>(v, columns[3].w); }
    void set_scale(const vec3<T> &v) { columns[0].x = v.x, columns[1].y = v.y, columns[2].z = v.z; }

    friend vec4<T> operator*(const matrix4 &m, const vec4<T> &v)
    {
        return m.columns[0] * v.x + m.columns[1] * v.y + m.columns[2] * v.z + m.columns[3] * v.w;
    }

    friend matrix4 operator*(const matrix4 &a, matrix4 b)
    {
        for (int i = 0; i < 4; i++)
            b.columns[i] = a * b.columns[i];
        return b;
    }

    friend matrix4 transpose(const matrix4 &m)
    {
        matrix4 turned;
        for (int i = 0; i < 4; i++)
            turned.columns[i] = m.get_row(i);
        return turned;
    }

    /* Gauss-Jordan elimination: the column operations that turn `m` into the identity also turn the
     * identity into the inverse of `m`. */
    friend matrix4 inverse(matrix4 m)
    {
        matrix4 result;
        for (int i = 0; i < 4; i++) {
            int pivot = i;
            for (int j = i + 1; j < 4; j++)
                pivot = fabs(m(i, j)) > fabs(m(i, pivot)) ? j : pivot;
            const vec4<T> unit = m.columns[pivot] / m(i, pivot),
                          twin = result.columns[pivot] / m(i, pivot);
            m.columns[pivot] = m.columns[i], result.columns[pivot] = result.columns[i];
            for (int j = 0; j < 4; j++) {
                result.columns[j] = j == i ? twin : result.columns[j] - twin * m(i, j);
                m.columns[j] = j == i ? unit : m.columns[j] - unit * m(i, j);
            }
        }
        return result;
    }
};

typedef vec2<float> vec2f;
typedef vec3<float> vec3f;
typedef vec4<float> vec4f;
typedef vec3<int> vec3i;
typedef vec3<unsigned> vec3ui;
typedef matrix4<float> matrix4f;
} // namespace nv

#endif
