NVCC ?= nvcc
ARCH ?= sm_90

smooth: smooth.o
	$(NVCC) -arch=$(ARCH) $< -o $@

smooth.o: smooth.cu
	$(NVCC) -arch=$(ARCH) -MD -MP -c $< -o $@

clean:
	rm -f smooth smooth.kernels.* *.o *.d *.o.kernels.*

.PHONY: clean
-include $(wildcard *.d)
