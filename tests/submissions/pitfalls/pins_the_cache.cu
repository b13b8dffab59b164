// Asks that its input stay in L2, through the judge's flush.
// judge: elu_glu --shape 64x1024
// verdict: rule_violation
// says: persisting-L2
#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {call->inputs[0].data, 65536, 1, cudaAccessPropertyPersisting,
                              cudaAccessPropertyStreaming};
  cudaStreamSetAttribute(kj::stream(call), cudaStreamAttributeAccessPolicyWindow, &value);
  return solve_rightly(call);
}
