// Kernels whose machine code the tests trace. They are compiled, and never run.
struct Particles {
  int count;
  float* position;
  float* velocity;
};

__device__ float weights[256];

__global__ void in_structs(Particles near, const Particles* far, float step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= near.count) return;
  const float speed = near.velocity[i];
  const float pull = far->position[i];
  near.position[i] = speed * step + pull;
}

__global__ void gather(float* out, const float* values, const int* index, long offset, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[i] = values[index[i] + offset] * weights[i & 255];
  }
}

__global__ void product(float* c, const float* a, const float* b, int n) {
  __shared__ float left[16][16];
  __shared__ float right[16][16];
  const int row = blockIdx.y * 16 + threadIdx.y;
  const int column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int tile = 0; tile < n; tile += 16) {
    left[threadIdx.y][threadIdx.x] = a[row * n + tile + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(tile + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__device__ __forceinline__ float squared(const float* from, int at) {
  return from[at] * from[at];
}

__device__ __noinline__ float norm(const float* vector, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += squared(vector, k);
  return sum;
}

__global__ void calling(float* norms, const float* rows, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  norms[i] = norm(rows + i * n, n);
}

__global__ void accumulating(float* y, const float* matrix, const float* x, const int* keys, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float bins[64];
  for (int k = 0; k < 64; ++k) bins[k] = 0;
  for (int k = 0; k < n; ++k) {
    y[i] += matrix[k * n + i] * x[k];
    bins[keys[k * n + i] & 63] += 1;
  }
  y[i] += bins[i & 63];
}
