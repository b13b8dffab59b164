/* The KernelJudge submission interface.
 *
 * A submission is one source file that includes this header and defines kj_solve. `kjudge list`
 * names each task's inputs, outputs and parameters. */
#ifndef KJUDGE_H
#define KJUDGE_H

/* This header is C as well as C++. NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#define KJ_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { KJ_OK = 0, KJ_UNSUPPORTED = 1, KJ_FAILED = 2 } kj_status;

typedef enum {
  KJ_FLOAT32 = 0,
  KJ_FLOAT16 = 1,
  KJ_BFLOAT16 = 2,
  KJ_INT32 = 3,
  KJ_INT64 = 4,
  /* Only a PyTorch reference has these. */
  KJ_FLOAT64 = 5,
  KJ_UINT8 = 6,
  KJ_INT8 = 7,
  KJ_BOOL = 8, /* a byte that is 0 or 1 */
  KJ_INT16 = 9,
  KJ_FLOAT8_E4M3FN = 10,
  KJ_FLOAT8_E5M2 = 11,
  KJ_COMPLEX64 = 12, /* two floats */
  KJ_COMPLEX128 = 13
} kj_dtype;

/* Contiguous and row-major, unless kj_call.input_strides says otherwise. The data is aligned to 256
 * bytes. This struct never grows. */
typedef struct {
  void* data;           /* memory of the device under test */
  const int64_t* shape; /* host memory */
  int32_t ndim;
  kj_dtype dtype;
} kj_tensor;

/* One call of a kernel. This struct grows only at the end. */
typedef struct {
  size_t struct_size;
  const kj_tensor* inputs; /* read-only, but for those that a PyTorch reference writes to */
  int32_t n_inputs;
  const kj_tensor* outputs; /* arbitrary contents at every call: write every element */
  int32_t n_outputs;
  const double* params; /* in the order that `kjudge list` shows */
  int32_t n_params;
  void* workspace; /* device memory, aligned to 256 bytes; arbitrary contents at every call */
  size_t workspace_bytes;
  void* stream;  /* cudaStream_t; null on the cpu device */
  char* message; /* room to say why a call was declined or failed */
  size_t message_bytes;
  /* input_strides[i][axis], in elements and in host memory. Only a PyTorch reference's get_inputs
   * can make them other than row-major. */
  const int64_t* const* input_strides;
} kj_call;

/* Computes the outputs. On a GPU, work may still be queued on the stream when this returns. */
KJ_EXPORT kj_status kj_solve(const kj_call* call);

/* Optional: the scratch memory that kj_solve needs for this case. Data pointers are null here. */
KJ_EXPORT size_t kj_workspace_bytes(const kj_call* call);

/* The number of elements in a tensor, which may be 0. */
static inline int64_t kj_elements(const kj_tensor* tensor) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < tensor->ndim; ++axis) count *= tensor->shape[axis];
  return count;
}

/* Stores a reason and returns the status: `return kj_report(call, KJ_UNSUPPORTED, "odd D");` */
static inline kj_status kj_report(const kj_call* call, kj_status status, const char* reason) {
  size_t length = 0;
  if (call->message_bytes == 0) return status;
  for (; reason[length] != '\0' && length + 1 < call->message_bytes; ++length) {
    call->message[length] = reason[length];
  }
  call->message[length] = '\0';
  return status;
}

#ifdef __cplusplus
} /* extern "C" */
/* NOLINTEND(modernize-*) */

namespace kj {

template <class T = float>
const T* input(const kj_call* call, int index = 0) {
  return static_cast<const T*>(call->inputs[index].data);
}

/* An input that a PyTorch reference writes to in place, as the kernel then must. */
template <class T = float>
T* written_input(const kj_call* call, int index = 0) {
  return static_cast<T*>(call->inputs[index].data);
}

template <class T = float>
T* output(const kj_call* call, int index = 0) {
  return static_cast<T*>(call->outputs[index].data);
}

#ifdef __CUDACC__
inline cudaStream_t stream(const kj_call* call) { return static_cast<cudaStream_t>(call->stream); }

/* KJ_OK, or KJ_FAILED with CUDA's reason. Without `error`, it checks the launches so far. */
inline kj_status cuda_status(const kj_call* call, cudaError_t error = cudaGetLastError()) {
  return error == cudaSuccess ? KJ_OK : kj_report(call, KJ_FAILED, cudaGetErrorString(error));
}
#endif

}  // namespace kj
#endif

#endif /* KJUDGE_H */
