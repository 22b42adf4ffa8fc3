NVCC ?= kernel-budget nvcc
ARCH ?= sm_90

build/filters: build/filters.o
	$(NVCC) -arch=$(ARCH) $< -o $@

build/filters.o: filters.cu
	mkdir -p build
	$(NVCC) -arch=$(ARCH) -lineinfo -MD -MP -c $< -o $@

-include $(wildcard build/*.d)
