# make NVCC="kernel-budget nvcc"
NVCC ?= nvcc

libsaxpy.a: saxpy.o
	$(AR) rcs $@ $^

# With a depfile (-MD), an edit to the budget checks the object again without compiling it.
%.o: %.cu
	$(NVCC) -arch=sm_80 -MD -MP -c $< -o $@

clean:
	rm -f *.a *.o *.d *.o.kernels.*

.PHONY: clean
-include $(wildcard *.d)
