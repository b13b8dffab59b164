// The plain way: a block sorts each chunk of a row and keeps its k best. Those are cut into chunks
// again, until one chunk is left.
#include <kjudge_dtypes.h>

#include <utility>

namespace {

constexpr int kThreads = 256;
/// Twice the largest k, so that every round shortens the row.
constexpr int kChunk = 2048;
constexpr int64_t kMostBlocks = INT32_MAX;

struct Element {
  float value;
  uint32_t index;
};

__device__ bool beats(Element a, Element b) {
  return a.value > b.value || (a.value == b.value && a.index < b.index);
}

/// A bitonic sort, best first. `size` is a power of two.
__device__ void sort(Element* elements, int size) {
  for (int run = 2; run <= size; run *= 2) {
    for (int stride = run / 2; stride > 0; stride /= 2) {
      __syncthreads();
      for (int i = threadIdx.x; i < size; i += kThreads) {
        const int partner = i ^ stride;
        if (partner < i) continue;
        const Element a = elements[i];
        const Element b = elements[partner];
        if (beats(b, a) == ((i & run) == 0)) elements[i] = b, elements[partner] = a;
      }
    }
  }
  __syncthreads();
}

__host__ __device__ int64_t chunks_of(int64_t width) { return (width + kChunk - 1) / kChunk; }

/// Reads rows of `width` from `kept`, or from x if that is null. Writes k of each chunk to `best`,
/// or to the outputs if a row is one chunk.
template <class T>
__global__ void keep_best(const T* x, const Element* kept, Element* best, T* values,
                          int64_t* indices, int64_t rows, int64_t width, int k) {
  __shared__ Element elements[kChunk];
  const int64_t chunks = chunks_of(width);
  int size = 1;
  while (size < kChunk && size < width) size *= 2;
  for (int64_t chunk = blockIdx.x; chunk < rows * chunks; chunk += gridDim.x) {
    for (int i = threadIdx.x; i < size; i += kThreads) {
      const int64_t column = chunk % chunks * kChunk + i;
      const int64_t at = chunk / chunks * width + column;
      if (column >= width) {
        elements[i] = {-INFINITY, UINT32_MAX};
      } else {
        elements[i] = kept != nullptr ? kept[at] : Element{x[at], static_cast<uint32_t>(column)};
      }
    }
    sort(elements, size);
    for (int i = threadIdx.x; i < k; i += kThreads) {
      if (chunks > 1) {
        best[chunk * k + i] = elements[i];
      } else {
        values[chunk * k + i] = elements[i].value;
        indices[chunk * k + i] = elements[i].index;
      }
    }
  }
}

/// The elements that the first round keeps. Later rounds keep fewer.
int64_t most_kept(const kj_call* call) {
  const int64_t chunks = chunks_of(call->inputs[0].shape[1]);
  return chunks > 1 ? chunks * kj_elements(call->outputs) : 0;
}

template <class T>
kj_status solve(const kj_call* call) {
  const int64_t rows = call->inputs[0].shape[0];
  const auto k = static_cast<int>(call->params[0]);
  if (rows == 0) return KJ_OK;
  const Element* kept = nullptr;
  auto* best = static_cast<Element*>(call->workspace);
  Element* spare = best + most_kept(call);
  for (int64_t width = call->inputs[0].shape[1];; width = chunks_of(width) * k) {
    const int64_t chunks = rows * chunks_of(width);
    const auto blocks = static_cast<unsigned>(chunks < kMostBlocks ? chunks : kMostBlocks);
    keep_best<<<blocks, kThreads, 0, kj::stream(call)>>>(
        kj::input<T>(call), kept, best, kj::output<T>(call, 0), kj::output<int64_t>(call, 1), rows,
        width, k);
    if (chunks == rows) return kj::cuda_status(call);
    kept = best;
    std::swap(best, spare);
  }
}

}  // namespace

size_t kj_workspace_bytes(const kj_call* call) { return 2 * most_kept(call) * sizeof(Element); }

kj_status kj_solve(const kj_call* call) {
  return kj::with_dtype(call, [&](auto type) { return solve<decltype(type)>(call); });
}
