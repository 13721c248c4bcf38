// What the kernels use of JavaScript and gpu.js, as a programmer would write it in C++ or CUDA.
typedef unsigned uint;

#ifdef __CUDACC__
#define ENTRY extern "C" __global__
#define FOR_EACH_CELL                                                                             \
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
  if (x < kWidth && y < kHeight)
namespace Atomics {
template <typename T, typename V> void add(T* a, int i, V v) { atomicAdd(a + i, T(v)); }
template <typename T> void min(T* a, int i, T v) { atomicMin(a + i, v); }
}
#else
#define ENTRY extern "C"
#define FOR_EACH_CELL for (int y = 0; y < kHeight; y++) for (int x = 0; x < kWidth; x++)
// The header would take longer to compile than the kernel.
extern "C" float fabsf(float), floorf(float), sqrtf(float), expf(float), logf(float), sinf(float), cosf(float),
    powf(float, float), atan2f(float, float);
namespace Atomics {  // One thread needs none.
template <typename T, typename V> void add(T* a, int i, V v) { a[i] += v; }
template <typename T> void min(T* a, int i, T v) { if (v < a[i]) a[i] = v; }
}
#endif

namespace Math {
template <typename A, typename B> auto min(A a, B b) { return +(b < a ? b : a); }
template <typename A, typename B> auto max(A a, B b) { return +(a < b ? b : a); }
template <typename T> T floor(T quotient) { return quotient; }  // No kernel divides a negative integer.
inline float floor(float v) { return floorf(v); }
inline float round(float v) { return floorf(v + 0.5f); }
inline int abs(int v) { return v < 0 ? -v : v; }
inline float abs(float v) { return fabsf(v); }
inline uint imul(uint a, uint b) { return a * b; }
inline float sqrt(float v) { return sqrtf(v); }
inline float exp(float v) { return expf(v); }
inline float log(float v) { return logf(v); }
inline float sin(float v) { return sinf(v); }
inline float cos(float v) { return cosf(v); }
inline float pow(float a, float b) { return powf(a, b); }
inline float atan2(float a, float b) { return atan2f(a, b); }
}

struct Channel {
  unsigned char byte;
  operator float() const { return byte * (1 / 255.f); }
};
struct alignas(4) Pixel {
  Channel r, g, b, a;
};
inline Pixel color(float r, float g, float b) {
  const auto channel = [](float v) { return Channel{(unsigned char)(Math::min(Math::max(v, 0.f), 1.f) * 255 + 0.5f)}; };
  return {channel(r), channel(g), channel(b), {255}};
}

template <typename T, int kCount>
struct Row {
  T items[kCount];
  template <typename... Values> static Row of(Values... values) { return {{T(values)...}}; }
  static Row of(Row row) { return row; }
};
