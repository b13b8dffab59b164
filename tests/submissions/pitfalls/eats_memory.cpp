// Touches 2 GiB, a little at a time.
// judge: elu_glu --shape 2x8 --memory-limit 1024
// verdict: memory_limit
// says: more than 1 GiB of host memory
#include <string>
#include <vector>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  static std::vector<std::string> hoard;
  while (hoard.size() < 2048) hoard.emplace_back(1 << 20, 'x');
  return solve_rightly(call);
}
