#ifdef __cplusplus
extern "C" {
#endif

typedef struct Series Series;
typedef struct Table {
    int rows;
    float **values;
    char *title;
} Table;

/* Keeps `start` until the series is closed. */
Series *series_open(const float *start, int count);
void series_advance(Series *series, const char *name, Table *table);
/* The caller frees the result. */
float *series_last(Series *series);
void series_close(Series *series);

#ifdef __cplusplus
}
#endif
