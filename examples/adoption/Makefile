NVCC ?= nvcc

solver.o: solver.cu
	$(NVCC) -arch=sm_80 -MD -MP -c $< -o $@

clean:
	rm -f *.o *.d *.o.kernels.*

.PHONY: clean
-include $(wildcard *.d)
