#include "problem/model_spec.hpp"

#include <fmt/core.h>

#include <set>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace kjudge {

std::vector<Case> reference_cases(const std::vector<Workload>& workloads, bool non_finite) {
  if (workloads.size() > kMaxWorkloads) {
    throw UsageError(fmt::format("there are {} cases, more than the limit of {}", workloads.size(),
                                 kMaxWorkloads));
  }
  // harness/python/kjudge_torch/checker knows the variants by these names.
  std::vector<std::string> variants{"negated", "centered", "scaled",    "shifted",
                                    "small",   "spiked",   "reweighted"};
  if (non_finite) variants.emplace_back("non_finite");

  std::vector<Case> cases;
  std::set<std::string> ids;
  for (const Workload& workload : workloads) {
    if (!ids.insert(workload.id).second)
      throw UsageError(fmt::format("two cases are called {}", in_quotes(workload.id)));
    Case spec{.suites = {"full"}, .timed = false, .workload = workload};
    if (workload.quick) spec.suites.emplace_back("quick");

    Case& declared = cases.emplace_back(spec);
    declared.id = workload.id.empty() ? kDeclared : workload.id;
    declared.variant = kDeclared;
    declared.timed = workload.timed;
    declared.suites.emplace_back("contest");
    if (!workload.varied) continue;
    for (const std::string& variant : variants) {
      spec.id = workload.id.empty() ? variant : workload.id + ':' + variant;
      spec.variant = variant;
      cases.push_back(spec);
    }
  }
  return cases;
}

std::vector<Workload> workloads_of(const std::vector<Case>& cases) {
  std::vector<Workload> workloads;
  for (const Case& spec : cases) {
    if (spec.variant == kDeclared) workloads.push_back(spec.workload);
  }
  return workloads;
}

}  // namespace kjudge
