/* The calls of sparse.h, as plain kernels that run on a GPU and on the emulator alike. A product has a
 * thread for each row. What depends on earlier rows is done by one thread, and so is slow. */
#define CUPORT_SPARSE_SOURCE
#include "sparse.h"

namespace cuport_sparse
{
typedef cusparseStatus_t Status;

template <class F>
__global__ void each_at(long count, F work)
{
    const long index = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        work(index);
}

/* Calls `work` on the device for each index below `count`. */
template <class F>
Status each(cusparseHandle_t handle, long count, F work)
{
    if (!handle || count < 0)
        return handle ? CUSPARSE_STATUS_INVALID_VALUE : CUSPARSE_STATUS_NOT_INITIALIZED;
    if (count > 0)
        each_at<<<(count + 127) / 128, count == 1 ? 1 : 128, 0, handle->stream>>>(count, work);
    return cudaPeekAtLastError() ? CUSPARSE_STATUS_EXECUTION_FAILED : CUSPARSE_STATUS_SUCCESS;
}

/* A factor, which is on the host or on the device as the handle says. */
template <class T>
struct Factor {
    const T *on_device;
    T value;

    Factor(cusparseHandle_t handle, const T *given)
        : on_device(handle && handle->mode ? given : 0), value(on_device ? 0 : *given)
    {
    }
    __device__ operator T() const { return on_device ? *on_device : value; }
};

/* Puts the sum of `term` over `count` indices where the handle says that `result` is. */
template <class T, class F>
Status add_up(cusparseHandle_t handle, int count, T *result, F term)
{
    T *sum = result;
    if (handle && !handle->mode && cudaMalloc(&sum, sizeof(T)))
        return CUSPARSE_STATUS_ALLOC_FAILED;
    const Status status = each(handle, 1, [=] __device__(long) {
        *sum = 0;
        for (int index = 0; index < count; index++)
            *sum += term(index);
    });
    if (sum != result) {
        cudaMemcpyAsync(result, sum, sizeof(T), cudaMemcpyDeviceToHost, handle->stream);
        cudaFree(sum);
    }
    return status;
}

template <class T>
struct Matrix : cusparseMatDescr {
    T *values;
    const int *starts, *columns;

    Matrix(CUPORT_CSR(T))
        : cusparseMatDescr(shape ? *shape : cusparseMatDescr()), values(values), starts(starts),
          columns(columns)
    {
    }
    __device__ int start(int row) const { return starts[row] - IndexBase; }
    __device__ int column(int entry) const { return columns[entry] - IndexBase; }
    __device__ bool is_in_triangle(int row, int at) const { return FillMode ? at > row : at < row; }
    __host__ __device__ bool is_mirrored() const
    {
        return MatrixType == CUSPARSE_MATRIX_TYPE_SYMMETRIC || MatrixType == CUSPARSE_MATRIX_TYPE_HERMITIAN;
    }
    /* The place of an entry, or -1. */
    __device__ int find(int row, int wanted) const
    {
        for (int entry = start(row); entry < start(row + 1); entry++)
            if (column(entry) == wanted)
                return entry;
        return -1;
    }
};

template <class T>
Status csrmm(CUPORT_HOW, int m, int n, int k, int, const T *given_alpha, CUPORT_CSR(const T),
             const T *b, int ldb, const T *given_beta, T *c, int ldc)
{
    if (!shape || m < 0 || n < 0 || k < 0)
        return CUSPARSE_STATUS_INVALID_VALUE;
    const Matrix<const T> a(shape, values, starts, columns);
    const Factor<T> alpha(handle, given_alpha), beta(handle, given_beta);
    const bool is_mirrored = a.is_mirrored(), gathers = is_mirrored || !operation;
    const int height = gathers ? m : k;
    const Status status = each(handle, (long)height * n, [=] __device__(long index) {
        const long row = index % height, vector = index / height;
        T sum = 0;
        for (int entry = gathers ? a.start(row) : 0; gathers && entry < a.start(row + 1); entry++)
            if (!is_mirrored || a.column(entry) == row || a.is_in_triangle(row, a.column(entry)))
                sum += a.values[entry] * b[vector * ldb + a.column(entry)];
        T &out = c[vector * ldc + row];
        out = beta == 0 ? alpha * sum : alpha * sum + beta * out;
    });
    if (status || (gathers && !is_mirrored))
        return status;
    return each(handle, (long)m * n, [=] __device__(long index) {
        const long row = index % m, vector = index / m;
        for (int entry = a.start(row); entry < a.start(row + 1); entry++)
            if (!is_mirrored || a.is_in_triangle(row, a.column(entry)))
                atomicAdd(&c[vector * ldc + a.column(entry)], alpha * a.values[entry] * b[vector * ldb + row]);
    });
}

template <class T>
Status csrmv(CUPORT_HOW, int m, int n, int count, const T *alpha, CUPORT_CSR(const T), const T *x,
             const T *beta, T *y)
{
    return csrmm(handle, operation, m, 1, n, count, alpha, shape, values, starts, columns, x, 0, beta, y, 0);
}

template <class T>
Status csrsv_solve(CUPORT_HOW, int m, const T *given_alpha, CUPORT_CSR(const T), CUPORT_INFO, const T *x, T *y)
{
    const Matrix<const T> a(shape, values, starts, columns);
    const Factor<T> alpha(handle, given_alpha);
    return each(handle, m > 0 ? 1 : m, [=] __device__(long) {
        for (int row = 0; row < m; row++)
            y[row] = alpha * x[row];
        for (int step = 0; step < m; step++) {
            const int row = (a.FillMode != 0) == (operation != 0) ? step : m - 1 - step;
            const int diagonal = a.find(row, row);
            const T divisor = a.DiagType ? 1 : diagonal < 0 ? 0 : a.values[diagonal];
            if (operation)
                y[row] /= divisor;
            for (int entry = a.start(row); entry < a.start(row + 1); entry++)
                if (const int at = a.column(entry); a.is_in_triangle(row, at))
                    y[operation ? at : row] -= a.values[entry] * y[operation ? row : at];
            if (!operation)
                y[row] /= divisor;
        }
    });
}

/* The solver needs no analysis. */
template <class T>
Status csrsv_analysis(CUPORT_HOW, int m, int, CUPORT_CSR(const T), CUPORT_INFO)
{
    return !handle ? CUSPARSE_STATUS_NOT_INITIALIZED : m < 0 ? CUSPARSE_STATUS_INVALID_VALUE : CUSPARSE_STATUS_SUCCESS;
}

template <class T>
Status csrilu0(CUPORT_HOW, int m, CUPORT_CSR(T), CUPORT_INFO)
{
    if (operation)
        return CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED;
    const Matrix<T> a(shape, values, starts, columns);
    return each(handle, m > 0 ? 1 : m, [=] __device__(long) {
        for (int row = 0; row < m; row++)
            for (int entry = a.start(row); entry < a.start(row + 1) && a.column(entry) < row; entry++) {
                const int above = a.column(entry), pivot = a.find(above, above);
                a.values[entry] /= pivot < 0 ? 0 : a.values[pivot];
                for (int later = entry + 1; later < a.start(row + 1); later++)
                    if (const int found = a.find(above, a.column(later)); found >= 0)
                        a.values[later] -= a.values[entry] * a.values[found];
            }
    });
}

template <class T>
Status axpyi(CUPORT_HANDLE, int count, const T *given_alpha, const T *x, const int *places, T *y, CUPORT_BASE)
{
    const Factor<T> alpha(handle, given_alpha);
    return each(handle, count, [=] __device__(long index) { y[places[index] - base] += alpha * x[index]; });
}

template <class T>
Status gthr(CUPORT_HANDLE, int count, const T *y, T *x, const int *places, CUPORT_BASE)
{
    return each(handle, count, [=] __device__(long index) { x[index] = y[places[index] - base]; });
}

template <class T>
Status gthrz(CUPORT_HANDLE, int count, T *y, T *x, const int *places, CUPORT_BASE)
{
    return each(handle, count, [=] __device__(long index) {
        x[index] = y[places[index] - base];
        y[places[index] - base] = 0;
    });
}

template <class T>
Status sctr(CUPORT_HANDLE, int count, const T *x, const int *places, T *y, CUPORT_BASE)
{
    return each(handle, count, [=] __device__(long index) { y[places[index] - base] = x[index]; });
}

template <class T>
Status doti(CUPORT_HANDLE, int count, const T *x, const int *places, const T *y, T *result, CUPORT_BASE)
{
    return add_up(handle, count, result, [=] __device__(int index) { return x[index] * y[places[index] - base]; });
}

template <class T>
Status nnz(CUPORT_HANDLE, cusparseDirection_t direction, int m, int n, cusparseMatDescr_t, const T *a,
           int lda, int *counts, int *total)
{
    const Status status = each(handle, direction ? n : m, [=] __device__(long line) {
        counts[line] = 0;
        for (long at = 0; at < (direction ? m : n); at++)
            counts[line] += a[direction ? line * lda + at : at * lda + line] != 0;
    });
    return status ? status : add_up(handle, direction ? n : m, total, [=] __device__(int line) { return counts[line]; });
}

template <class T>
Status dense2csr(CUPORT_HANDLE, int m, int n, cusparseMatDescr_t shape, const T *a, int lda,
                 const int *counts, T *values, int *starts, int *columns)
{
    const int base = shape ? shape->IndexBase : 0;
    const Status status = each(handle, 1, [=] __device__(long) {
        starts[0] = base;
        for (int row = 0; row < m; row++)
            starts[row + 1] = starts[row] + counts[row];
    });
    return status ? status : each(handle, m, [=] __device__(long row) {
        for (long at = 0, entry = starts[row] - base; at < n; at++)
            if (a[at * lda + row] != 0)
                values[entry] = a[at * lda + row], columns[entry++] = at + base;
    });
}

template <class T>
Status csr2dense(CUPORT_HANDLE, int m, int n, CUPORT_CSR(const T), T *dense, int lda)
{
    const Matrix<const T> a(shape, values, starts, columns);
    return each(handle, m, [=] __device__(long row) {
        for (long at = 0; at < n; at++)
            dense[at * lda + row] = 0;
        for (int entry = a.start(row); entry < a.start(row + 1); entry++)
            dense[(long)a.column(entry) * lda + row] = a.values[entry];
    });
}

template <class T>
Status csr2csc(CUPORT_HANDLE, int m, int n, int, const T *values, const int *starts, const int *columns,
               T *new_values, int *rows, int *new_starts, cusparseAction_t action, CUPORT_BASE)
{
    return each(handle, 1, [=] __device__(long) {
        /* Each start first counts its column, then marks that column's end, and is counted down from there. */
        for (int at = 0; at <= n; at++)
            new_starts[at] = at ? 0 : base;
        for (int entry = starts[0] - base; entry < starts[m] - base; entry++)
            new_starts[columns[entry] - base]++;
        for (int at = 0; at < n; at++)
            new_starts[at + 1] += new_starts[at];
        for (int row = m - 1; row >= 0; row--)
            for (int entry = starts[row] - base; entry < starts[row + 1] - base; entry++) {
                const int place = --new_starts[columns[entry] - base] - base;
                rows[place] = row + base;
                if (action)
                    new_values[place] = values[entry];
            }
    });
}

Status coo2csr(CUPORT_HANDLE, const int *rows, int count, int m, int *starts, CUPORT_BASE)
{
    return each(handle, m + 1L, [=] __device__(long row) {
        int first = 0;
        for (int beyond = count; first < beyond;)
            if (const int tried = first + (beyond - first) / 2; rows[tried] - base < row)
                first = tried + 1;
            else
                beyond = tried;
        starts[row] = first + base;
    });
}

Status csr2coo(CUPORT_HANDLE, const int *starts, int, int m, int *rows, CUPORT_BASE)
{
    return each(handle, m, [=] __device__(long row) {
        for (int entry = starts[row]; entry < starts[row + 1]; entry++)
            rows[entry - base] = row + base;
    });
}
} // namespace cuport_sparse

/* clang-format off */
#define CUPORT_ARGUMENTS_coo2csr handle, rows, count, m, starts, base
#define CUPORT_ARGUMENTS_csr2coo handle, starts, count, m, rows, base
#define CUPORT_ARGUMENTS_gthr handle, count, y, x, places, base
#define CUPORT_ARGUMENTS_gthrz CUPORT_ARGUMENTS_gthr
#define CUPORT_ARGUMENTS_sctr handle, count, x, places, y, base
#define CUPORT_ARGUMENTS_doti handle, count, x, places, y, result, base
#define CUPORT_ARGUMENTS_axpyi handle, count, alpha, x, places, y, base
#define CUPORT_ARGUMENTS_nnz handle, direction, m, n, shape, a, lda, counts, total
#define CUPORT_ARGUMENTS_dense2csr handle, m, n, shape, a, lda, counts, values, starts, columns
#define CUPORT_ARGUMENTS_csr2dense handle, m, n, shape, values, starts, columns, a, lda
#define CUPORT_ARGUMENTS_csrilu0 handle, operation, m, shape, values, starts, columns, info
#define CUPORT_ARGUMENTS_csrmv handle, operation, m, n, count, alpha, shape, values, starts, columns, x, beta, y
#define CUPORT_ARGUMENTS_csrmm handle, operation, m, n, k, count, alpha, shape, values, starts, columns, b, ldb, beta, c, ldc
#define CUPORT_ARGUMENTS_csr2csc handle, m, n, count, values, starts, columns, new_values, rows, new_starts, action, base
#define CUPORT_ARGUMENTS_csrsv_analysis handle, operation, m, count, shape, values, starts, columns, info
#define CUPORT_ARGUMENTS_csrsv_solve handle, operation, m, alpha, shape, values, starts, columns, info, x, y
#define CUPORT_DEFINE(L, name, parameters) \
    cusparseStatus_t cusparse##L##name parameters { return cuport_sparse::name(CUPORT_ARGUMENTS_##name); }
/* clang-format on */

CUPORT_INDEX_CALLS(CUPORT_DEFINE)
CUPORT_COMMON_CALLS(CUPORT_DEFINE, S, float)
CUPORT_COMMON_CALLS(CUPORT_DEFINE, D, double)
CUPORT_SECOND_CALLS(CUPORT_DEFINE, S, float)
CUPORT_SECOND_CALLS(CUPORT_DEFINE, D, double)
