// Thrust, which waits for the device after each algorithm.
// judge: elu_glu --suite contest
// verdict: accepted
// held: no
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const EluGlu elu(call);
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int64_t>(0), elu.count, elu);
  return KJ_OK;
}
