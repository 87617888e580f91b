// cuSPARSE's removed calls, in both of their interfaces.
#include <cusparse.h>

template <class T>
T *upload(const T *from, int count)
{
    T *to;
    cudaMalloc(&to, count * sizeof(T));
    cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyHostToDevice);
    return to;
}

template <class T>
void show(const char *name, int status, const T *there, int count)
{
    T here[16];
    cudaMemcpy(here, there, count * sizeof(T), cudaMemcpyDeviceToHost);
    printf("%s %d:", name, status);
    for (int i = 0; i < count; i++)
        printf(" %g", (double)here[i]);
    printf("\n");
}

int main()
{
    // The rows are 2 0 -1, 4 5 0 and 1 4 3.
    const double dense[] = {2, 4, 1, 0, 5, 4, -1, 0, 3}, ones[16] = {1, 2, 3, 1, 1, 1}, two = 2, half = 0.5;
    const int none[16] = {0}, chosen[] = {3, 1};
    double *a = upload(dense, 9), *values = upload(ones, 16), *x = upload(ones, 16), *y = upload(ones, 16), dot;
    int *counts = upload(none, 16), *starts = upload(none, 16), *columns = upload(none, 16), *rows = upload(none, 16), total;
    const int *places = upload(chosen, 2);
    const cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE, turned = CUSPARSE_OPERATION_TRANSPOSE;
    const cusparseIndexBase_t base = CUSPARSE_INDEX_BASE_ONE;
    cusparseHandle_t handle;
    cusparseMatDescr_t shape;
    cusparseSolveAnalysisInfo_t info;
    cusparseCreate(&handle), cusparseCreateMatDescr(&shape), cusparseCreateSolveAnalysisInfo(&info);
    cusparseSetMatIndexBase(shape, base);

    show("nnz", cusparseDnnz(handle, CUSPARSE_DIRECTION_ROW, 3, 3, shape, a, 3, counts, &total), counts, 3);
    show("dense2csr", cusparseDdense2csr(handle, 3, 3, shape, a, 3, counts, values, starts, columns), columns, total);
    show("csr2coo", cusparseXcsr2coo(handle, starts, total, 3, rows, base), rows, total);
    show("coo2csr", cusparseXcoo2csr(handle, rows, total, 3, counts, base), counts, 4);
    show("csrmv", cusparseDcsrmv(handle, plain, 3, 3, total, &two, shape, values, starts, columns, x, &half, y), y, 3);
    show("transposed", cusparseDcsrmv(handle, turned, 3, 3, 1.0, shape, values, starts, columns, x, 0.0, y), y, 3);
    show("csrmm", cusparseDcsrmm(handle, plain, 3, 2, 3, 1.0, shape, values, starts, columns, x, 3, 0.0, y, 3), y, 6);
    show("csr2csc", cusparseDcsr2csc(handle, 3, 3, values, starts, columns, y, rows, counts, 1, base), y, total);
    show("its rows", 0, rows, total), show("its starts", 0, counts, 4);
    cusparseSetMatType(shape, CUSPARSE_MATRIX_TYPE_SYMMETRIC);
    show("symmetric", cusparseDcsrmv(handle, plain, 3, 3, 1.0, shape, values, starts, columns, x, 0.0, y), y, 3);
    cusparseSetMatType(shape, CUSPARSE_MATRIX_TYPE_TRIANGULAR);
    cusparseDcsrsv_analysis(handle, plain, 3, total, shape, values, starts, columns, info);
    show("lower", cusparseDcsrsv_solve(handle, plain, 3, &two, shape, values, starts, columns, info, x, y), y, 3);
    show("upper", cusparseDcsrsv_solve(handle, turned, 3, 1.0, shape, values, starts, columns, info, x, y), y, 3);
    cusparseDcsrilu0(handle, plain, 3, shape, values, starts, columns, info);
    show("csrilu0", cusparseDcsr2dense(handle, 3, 3, shape, values, starts, columns, a, 3), a, 9);

    show("gthr", cusparseDgthr(handle, 2, x, y, places, base), y, 2);
    show("axpyi", cusparseDaxpyi(handle, 2, &two, y, places, x, base), x, 3);
    cusparseDdoti(handle, 2, y, places, x, &dot, base);
    show("sctr", cusparseDsctr(handle, 2, y, places, x, base), x, 3);
    printf("doti %g\n", dot);
    cusparseDestroySolveAnalysisInfo(info), cusparseDestroyMatDescr(shape), cusparseDestroy(handle);
}
