# A library of CUDA routines in an archive, and its caller in C.
caller: caller.o libseries.a
	nvcc -o $@ caller.o -L. -lseries

libseries.a: series.o
	ar rcs $@ $^

%.o: %.cu
	nvcc -c $<
