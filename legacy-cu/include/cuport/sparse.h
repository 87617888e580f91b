/* The calls for real CSR matrices and sparse vectors that cuSPARSE had up to CUDA 10. sparse.cu has
 * their kernels.
 *
 * The first interface takes its factors by value. The second takes them through pointers, and is
 * told the number of entries. C++ gets both. C gets the second from cusparse_v2.h. */
#pragma GCC system_header
#ifndef CUPORT_SPARSE_H
#define CUPORT_SPARSE_H

#include <cuComplex.h>
#include <cuda_runtime_api.h>

/* clang-format off */
typedef enum {
    CUSPARSE_STATUS_SUCCESS, CUSPARSE_STATUS_NOT_INITIALIZED, CUSPARSE_STATUS_ALLOC_FAILED,
    CUSPARSE_STATUS_INVALID_VALUE, CUSPARSE_STATUS_ARCH_MISMATCH, CUSPARSE_STATUS_MAPPING_ERROR,
    CUSPARSE_STATUS_EXECUTION_FAILED, CUSPARSE_STATUS_INTERNAL_ERROR,
    CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED
} cusparseStatus_t;
typedef enum {
    CUSPARSE_MATRIX_TYPE_GENERAL, CUSPARSE_MATRIX_TYPE_SYMMETRIC, CUSPARSE_MATRIX_TYPE_HERMITIAN,
    CUSPARSE_MATRIX_TYPE_TRIANGULAR
} cusparseMatrixType_t;
typedef enum {
    CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
} cusparseOperation_t;
typedef enum { CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER } cusparseFillMode_t;
typedef enum { CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT } cusparseDiagType_t;
typedef enum { CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE } cusparseIndexBase_t;
typedef enum { CUSPARSE_DIRECTION_ROW, CUSPARSE_DIRECTION_COLUMN } cusparseDirection_t;
typedef enum { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE } cusparsePointerMode_t;
typedef enum { CUSPARSE_ACTION_SYMBOLIC, CUSPARSE_ACTION_NUMERIC } cusparseAction_t;

typedef struct cuportSparseContext {
    cudaStream_t stream;
    cusparsePointerMode_t mode;
} *cusparseHandle_t;
typedef struct cusparseMatDescr {
    cusparseMatrixType_t MatrixType;
    cusparseFillMode_t FillMode;
    cusparseDiagType_t DiagType;
    cusparseIndexBase_t IndexBase;
} *cusparseMatDescr_t;
typedef struct cuportSparseInfo { int unused; } *cusparseSolveAnalysisInfo_t;

#define CUPORT_CALL static __inline__ cusparseStatus_t
#define CUPORT_OBJECT(create, destroy, Type) \
    CUPORT_CALL create(Type *made) \
    { \
        *made = (Type)calloc(1, sizeof **made); \
        return *made ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ALLOC_FAILED; \
    } \
    CUPORT_CALL destroy(Type old) { free(old); return CUSPARSE_STATUS_SUCCESS; }
#define CUPORT_SETTER(name, Owner, Type, field) \
    CUPORT_CALL name(Owner owner, Type value) \
    { \
        return owner ? (owner->field = value, CUSPARSE_STATUS_SUCCESS) : CUSPARSE_STATUS_NOT_INITIALIZED; \
    }
#define CUPORT_TRAIT(name, field) \
    CUPORT_SETTER(cusparseSetMat##name, cusparseMatDescr_t, cusparse##field##_t, field) \
    static __inline__ cusparse##field##_t cusparseGetMat##name(cusparseMatDescr_t shape) { return shape->field; }

CUPORT_OBJECT(cusparseCreate, cusparseDestroy, cusparseHandle_t)
CUPORT_OBJECT(cusparseCreateMatDescr, cusparseDestroyMatDescr, cusparseMatDescr_t)
CUPORT_OBJECT(cusparseCreateSolveAnalysisInfo, cusparseDestroySolveAnalysisInfo, cusparseSolveAnalysisInfo_t)
CUPORT_SETTER(cusparseSetStream, cusparseHandle_t, cudaStream_t, stream)
CUPORT_SETTER(cusparseSetKernelStream, cusparseHandle_t, cudaStream_t, stream)
CUPORT_SETTER(cusparseSetPointerMode, cusparseHandle_t, cusparsePointerMode_t, mode)
CUPORT_TRAIT(Type, MatrixType) CUPORT_TRAIT(FillMode, FillMode)
CUPORT_TRAIT(DiagType, DiagType) CUPORT_TRAIT(IndexBase, IndexBase)

/* Parts of the lists of parameters. */
#define CUPORT_HANDLE cusparseHandle_t handle
#define CUPORT_HOW CUPORT_HANDLE, cusparseOperation_t operation
#define CUPORT_BASE cusparseIndexBase_t base
#define CUPORT_CSR(T) cusparseMatDescr_t shape, T *values, const int *starts, const int *columns
#define CUPORT_INFO cusparseSolveAnalysisInfo_t info

/* F(letter, name, parameters) for each call that sparse.cu defines. The two interfaces differ in those of the
 * second list. */
#define CUPORT_INDEX_CALLS(F) \
    F(X, coo2csr, (CUPORT_HANDLE, const int *rows, int count, int m, int *starts, CUPORT_BASE)) \
    F(X, csr2coo, (CUPORT_HANDLE, const int *starts, int count, int m, int *rows, CUPORT_BASE))
#define CUPORT_COMMON_CALLS(F, L, T) \
    F(L, gthr, (CUPORT_HANDLE, int count, const T *y, T *x, const int *places, CUPORT_BASE)) \
    F(L, gthrz, (CUPORT_HANDLE, int count, T *y, T *x, const int *places, CUPORT_BASE)) \
    F(L, sctr, (CUPORT_HANDLE, int count, const T *x, const int *places, T *y, CUPORT_BASE)) \
    F(L, doti, (CUPORT_HANDLE, int count, const T *x, const int *places, const T *y, T *result, CUPORT_BASE)) \
    F(L, nnz, (CUPORT_HANDLE, cusparseDirection_t direction, int m, int n, cusparseMatDescr_t shape, const T *a, int lda, int *counts, int *total)) \
    F(L, dense2csr, (CUPORT_HANDLE, int m, int n, cusparseMatDescr_t shape, const T *a, int lda, const int *counts, T *values, int *starts, int *columns)) \
    F(L, csr2dense, (CUPORT_HANDLE, int m, int n, CUPORT_CSR(const T), T *a, int lda)) \
    F(L, csrilu0, (CUPORT_HOW, int m, CUPORT_CSR(T), CUPORT_INFO))
#define CUPORT_SECOND_CALLS(F, L, T) \
    F(L, axpyi, (CUPORT_HANDLE, int count, const T *alpha, const T *x, const int *places, T *y, CUPORT_BASE)) \
    F(L, csrmv, (CUPORT_HOW, int m, int n, int count, const T *alpha, CUPORT_CSR(const T), const T *x, const T *beta, T *y)) \
    F(L, csrmm, (CUPORT_HOW, int m, int n, int k, int count, const T *alpha, CUPORT_CSR(const T), const T *b, int ldb, const T *beta, T *c, int ldc)) \
    F(L, csr2csc, (CUPORT_HANDLE, int m, int n, int count, const T *values, const int *starts, const int *columns, T *new_values, int *rows, int *new_starts, cusparseAction_t action, CUPORT_BASE)) \
    F(L, csrsv_analysis, (CUPORT_HOW, int m, int count, CUPORT_CSR(const T), CUPORT_INFO)) \
    F(L, csrsv_solve, (CUPORT_HOW, int m, const T *alpha, CUPORT_CSR(const T), CUPORT_INFO, const T *x, T *y))
#define CUPORT_FIRST_CALLS(L, T) \
    CUPORT_CALL cusparse##L##axpyi(CUPORT_HANDLE, int count, T alpha, const T *x, const int *places, T *y, CUPORT_BASE) \
    { return cuportSparse##L##axpyi(handle, count, &alpha, x, places, y, base); } \
    CUPORT_CALL cusparse##L##csrmv(CUPORT_HOW, int m, int n, T alpha, CUPORT_CSR(const T), const T *x, T beta, T *y) \
    { return cuportSparse##L##csrmv(handle, operation, m, n, 0, &alpha, shape, values, starts, columns, x, &beta, y); } \
    CUPORT_CALL cusparse##L##csrmm(CUPORT_HOW, int m, int n, int k, T alpha, CUPORT_CSR(const T), const T *b, int ldb, T beta, T *c, int ldc) \
    { return cuportSparse##L##csrmm(handle, operation, m, n, k, 0, &alpha, shape, values, starts, columns, b, ldb, &beta, c, ldc); } \
    CUPORT_CALL cusparse##L##csr2csc(CUPORT_HANDLE, int m, int n, const T *values, const int *starts, const int *columns, T *new_values, int *rows, int *new_starts, int copies, CUPORT_BASE) \
    { return cuportSparse##L##csr2csc(handle, m, n, 0, values, starts, columns, new_values, rows, new_starts, (cusparseAction_t)(copies != 0), base); } \
    CUPORT_CALL cusparse##L##csrsv_analysis(CUPORT_HOW, int m, CUPORT_CSR(const T), CUPORT_INFO) \
    { return cuportSparse##L##csrsv_analysis(handle, operation, m, 0, shape, values, starts, columns, info); } \
    CUPORT_CALL cusparse##L##csrsv_solve(CUPORT_HOW, int m, T alpha, CUPORT_CSR(const T), CUPORT_INFO, const T *x, T *y) \
    { return cuportSparse##L##csrsv_solve(handle, operation, m, &alpha, shape, values, starts, columns, info, x, y); }
/* clang-format on */

/* The symbols have names of their own, so that a program may also link today's cuSPARSE. */
#define CUPORT_DECLARE(L, name, parameters)                                                        \
    cusparseStatus_t cusparse##L##name parameters __asm__("cuportSparse" #L #name);
#define CUPORT_DECLARE_OWN(L, name, parameters)                                                    \
    cusparseStatus_t cuportSparse##L##name parameters __asm__("cuportSparse" #L #name);

CUPORT_INDEX_CALLS(CUPORT_DECLARE)
CUPORT_COMMON_CALLS(CUPORT_DECLARE, S, float)
CUPORT_COMMON_CALLS(CUPORT_DECLARE, D, double)
#if defined(__cplusplus) || defined(CUPORT_SPARSE_V2)
CUPORT_SECOND_CALLS(CUPORT_DECLARE, S, float)
CUPORT_SECOND_CALLS(CUPORT_DECLARE, D, double)
#endif
#if (defined(__cplusplus) || !defined(CUPORT_SPARSE_V2)) && !defined(CUPORT_SPARSE_SOURCE)
CUPORT_SECOND_CALLS(CUPORT_DECLARE_OWN, S, float)
CUPORT_SECOND_CALLS(CUPORT_DECLARE_OWN, D, double)
CUPORT_FIRST_CALLS(S, float)
CUPORT_FIRST_CALLS(D, double)
#endif

#endif
