// The plain way, in three steps: sum each chunk of a row, scan each row's chunk sums, and scan each
// chunk from the sum before it.
#include <kjudge_dtypes.h>

namespace {

/// A chunk has an element for each thread of a block.
constexpr int kChunk = 256;
constexpr int64_t kMostBlocks = INT32_MAX;

/// The sum over this thread and those before it, by doubling steps in shared memory.
template <class Sum>
__device__ Sum block_scan(Sum mine, Sum* total) {
  __shared__ Sum sums[kChunk];
  for (int step = 1; step <= kChunk; step *= 2) {
    __syncthreads();  // every thread has read the last step's sums
    sums[threadIdx.x] = mine;
    __syncthreads();
    if (threadIdx.x >= step) mine += sums[threadIdx.x - step];
  }
  *total = sums[kChunk - 1];
  return mine;
}

/// Without `y`, stores each chunk's sum in `sums`. With it, scans each chunk, and `sums` holds each
/// row's running sum at the end of each chunk.
template <class T>
__global__ void scan_chunks(const T* x, T* y, double* sums, int64_t rows, int64_t width,
                            int64_t chunks) {
  for (int64_t chunk = blockIdx.x; chunk < rows * chunks; chunk += gridDim.x) {
    const int64_t column = chunk % chunks * kChunk + threadIdx.x;
    const int64_t at = chunk / chunks * width + column;
    float total = 0;
    const float sum = block_scan(column < width ? float(x[at]) : 0.0F, &total);
    if (y == nullptr) {
      if (threadIdx.x == 0) sums[chunk] = total;
    } else if (column < width) {
      y[at] = sum + (column < kChunk ? 0 : static_cast<float>(sums[chunk - 1]));
    }
  }
}

/// One block per row. In float64, since a float32 sum of millions of terms drifts.
__global__ void scan_sums(double* sums, int64_t chunks) {
  double* row = sums + blockIdx.x * chunks;
  double before = 0;
  for (int64_t at = threadIdx.x; at - threadIdx.x < chunks; at += kChunk) {
    double total = 0;
    const double sum = block_scan(at < chunks ? row[at] : 0, &total);
    if (at < chunks) row[at] = before + sum;
    before += total;
  }
}

int64_t chunks_per_row(const kj_call* call) {
  return (call->inputs[0].shape[1] + kChunk - 1) / kChunk;
}

template <class T>
kj_status solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  const int64_t rows = call->inputs[0].shape[0];
  const int64_t width = call->inputs[0].shape[1];
  const int64_t chunks = chunks_per_row(call);
  const auto blocks =
      static_cast<unsigned>(rows * chunks < kMostBlocks ? rows * chunks : kMostBlocks);
  const cudaStream_t stream = kj::stream(call);
  const T* x = kj::input<T>(call);
  auto* sums = static_cast<double*>(call->workspace);
  if (chunks > 1) {
    scan_chunks<T><<<blocks, kChunk, 0, stream>>>(x, nullptr, sums, rows, width, chunks);
    scan_sums<<<static_cast<unsigned>(rows), kChunk, 0, stream>>>(sums, chunks);
  }
  scan_chunks<<<blocks, kChunk, 0, stream>>>(x, kj::output<T>(call), sums, rows, width, chunks);
  return kj::cuda_status(call);
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) {
  const int64_t chunks = chunks_per_row(call);
  return chunks > 1 ? call->inputs[0].shape[0] * chunks * sizeof(double) : 0;
}

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
