// Prints without end.
// judge: elu_glu --shape 64x1024
// verdict: runtime_error
// says: printed more than 64 MiB
#include <cstdio>
#include <string>

#include "../portable.hpp"

kj_status kj_solve(const kj_call* call) {
  const std::string line(4095, 'x');
  while (std::puts(line.c_str()) >= 0) continue;
  return solve_rightly(call);
}
