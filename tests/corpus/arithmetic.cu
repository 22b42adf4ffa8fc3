// Each kind of arithmetic, with its operands in registers, in parameters and as constants.
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

// `p` and `q` are the same in all lanes, which brings out the uniform datapath.
#define KERNEL(name, T, expression) \
  __global__ void name(T* data, T p, T q) { \
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; \
    const auto f = [](T a, T b, T c) { return (T)(expression); }; \
    const T x = data[i], y = data[i + 32], z = data[i + 64]; \
    data[i] = f(x, y, z); \
    data[i + 32] = f(x, p, z); \
    data[i + 64] = f(x, y, q); \
    data[i + 96] = f(p, q, p); \
  }

#define NUMBER(T, tag) \
  KERNEL(sum_##tag, T, a + b - c) \
  KERNEL(product_##tag, T, a * b + c) \
  KERNEL(scaled_##tag, T, (a * (T)(37) + b) * c + (T)(11)) \
  KERNEL(quotient_##tag, T, a / b + c / (T)(7)) \
  KERNEL(choice_##tag, T, a < b && b != c ? a : c >= (T)(3) ? b : (T)(5))

#define INTEGER(T, tag) \
  NUMBER(T, tag) \
  KERNEL(bits_##tag, T, (a & b) ^ (~c | (T)(0x55))) \
  KERNEL(shifts_##tag, T, (a << b) + (a >> c) + (b << 3) + (c >> 5)) \
  KERNEL(remainder_##tag, T, a % b) \
  KERNEL(clamp_##tag, T, min(max(a, b), c) + max(a, (T)(9)))

INTEGER(int, i32)
INTEGER(unsigned, u32)
INTEGER(long long, i64)
INTEGER(unsigned long long, u64)
NUMBER(short, i16)
NUMBER(unsigned char, u8)
NUMBER(float, f32)
NUMBER(double, f64)
NUMBER(__half, f16)
KERNEL(product_i128, __int128, a * b + c)

KERNEL(counts, int, __popc(a) + __clz(b) + __ffs(c) + __brev(a) + abs(b))
KERNEL(counts64, long long, __popcll(a) + __clzll(b) + __mul64hi(a, c) + llabs(b))
KERNEL(high_products, int, __mulhi(a, b) + __umulhi(b, c) + __mul24(a, c) + __sad(a, b, c))
KERNEL(permutes, unsigned, __byte_perm(a, b, c) + __byte_perm(a, b, 0x5140) + __funnelshift_l(a, b, c))
KERNEL(dots, int, __dp4a(a, b, c) + __dp2a_lo(a, b, c))
KERNEL(packed_bytes, unsigned, __vadd4(a, b) + __vabsdiffu4(a, c) + __vmaxs2(b, c) + __vsadu4(a, b) + __vadd2(a, c))
KERNEL(three_way, int, __vimax3_s32(a, b, c) + __viaddmin_s32(a, b, c) + __vimin3_s16x2(a, b, c))
KERNEL(fields, unsigned, (a >> b & ((1u << c) - 1)) + (int(a << 7) >> 20) + __fns(a, b, c))

KERNEL(fast_maths, float, __sinf(a) + __cosf(b) + __expf(c) + __log2f(a) + rsqrtf(b) + __fdividef(a, c))
KERNEL(roots, float, sqrtf(a) + 1 / b + cbrtf(c))
KERNEL(rounding, float, floorf(a) + rintf(b) + __saturatef(c) + fminf(a, b) + fmaxf(fmaxf(a, b), fabsf(c)))
KERNEL(flags, float, float(a > b) + copysignf(b, c) + (isnan(c) ? 1 : 2))
KERNEL(trigonometry, float, sinf(a) + tanhf(b) + atan2f(a, c))
KERNEL(powers, float, powf(a, b) + erff(c) + fmodf(a, c))
KERNEL(roots64, double, sqrt(a) + rsqrt(b) + 1 / c)
KERNEL(rounding64, double, floor(a) + fmin(b, c) + fabs(a) * -b)
KERNEL(trigonometry64, double, sin(a) + exp(b) + log(c))
KERNEL(powers64, double, pow(a, b))

KERNEL(packed_halves, __half2, __hfma2(a, b, c) * a + __hgt2(a, c) - __habs2(b))
KERNEL(packed_constants, __half2, __hfma2(a, __float2half2_rn(3), b) + __float2half2_rn(2) + h2exp(c))
KERNEL(packed_tests, __half2, __hblt2(a, b) ? __lowhigh2highlow(c) : __hmax2(a, b))
#if __CUDA_ARCH__ >= 800
NUMBER(__nv_bfloat16, bf16)
KERNEL(packed_bf16, __nv_bfloat162, __hfma2(a, b, c) * a + __hmin2(b, c) + __hge2(a, b))
KERNEL(rectified, __half2, __hfma2_relu(a, b, c))
#endif
#if __CUDA_ARCH__ >= 1000
KERNEL(packed_floats, float2, __ffma2_rn(__fadd2_rn(a, b), __fmul2_rn(b, c), c))
#endif

template <class From, class... To>
__global__ void convert(const From* in, From p, To*... out) {
  ((out[threadIdx.x] = To(in[threadIdx.x]), out[threadIdx.x + 32] = To(p)), ...);
}
#define CONVERT(From) \
  template __global__ void convert(const From*, From, signed char*, unsigned short*, int*, unsigned*, long long*, \
                                   unsigned long long*, float*, double*);
CONVERT(signed char)
CONVERT(short)
CONVERT(int)
CONVERT(unsigned)
CONVERT(long long)
CONVERT(float)
CONVERT(double)

__global__ void narrow(const float2* in, __half2* halves, __nv_bfloat162* brains, __nv_fp8x2_e4m3* bytes,
                       float* out, double* wide) {
  const unsigned i = threadIdx.x;
  out[i] = __low2float(halves[i]) + __high2float(brains[i]) + float2(bytes[i]).y + __half2int_rn(halves[i].y);
  halves[i] = __float22half2_rn(in[i]);
#if __CUDA_ARCH__ >= 800
  brains[i] = __float22bfloat162_rn(in[i]);
#endif
  bytes[i] = __nv_fp8x2_e4m3(in[i]);
  halves[i + 32] = __half2(__double2half(wide[i]), __int2half_rn(i));
  brains[i + 32].x = __float2bfloat16(in[i].y);
}

// One float for both halves of a pair, in each place.
#if __CUDA_ARCH__ >= 1000
KERNEL(spread_first, float2, __ffma2_rn(float2({a.x, a.x}), b, c))
KERNEL(spread_second, float2, __ffma2_rn(a, float2({b.x, b.x}), c))
KERNEL(spread_third, float2, __ffma2_rn(a, b, float2({c.x, c.x})))
KERNEL(spread_sum, float2, __fmul2_rn(__fadd2_rn(a, float2({b.x, b.x})), float2({c.y, c.y})))
#endif

// Each of these is done by the uniform datapath where it can be.
__global__ void uniform_work(int* out, float a, float b, long long x, long long y, int i, unsigned u) {
  const int picks[] = {int(fminf(a, b)), int(a > b ? a : 2.f), int(floorf(b)), int(min(x, y) >> 3), abs(i),
                       int(x > 7 ? y : x), int(i << 9) >> 9, __popc(u), int(__umulhi(u, i)), int(a < b) * i};
#pragma unroll
  for (int pick = 0; pick < 10; ++pick) {
#pragma unroll 1
    for (int k = 0; k < picks[pick]; ++k) {
      out[threadIdx.x + k] += pick;
    }
  }
}

__global__ void saturating(int* p, const float* f) {
  const unsigned i = threadIdx.x;
  asm("cvt.sat.s8.s32 %0, %0;" : "+r"(p[i]));
  asm("cvt.pack.sat.u8.s32.b32 %0, %0, %1, %2;" : "+r"(p[i + 1]) : "r"(p[i + 2]), "r"(p[i + 3]));
  asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(p[i + 4]) : "f"(f[i]));
}
