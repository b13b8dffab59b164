#include "batch/pull_request.hpp"

#include <utility>

#include "device/host_info.hpp"
#include "record/stored_record.hpp"
#include "report/leaderboard/record_search.hpp"

namespace kjudge {

std::string comment_on(const BatchPlan& plan, Language language) {
  PullRequest request{.unjudged = plan.left_out, .comes_last = !plan.batch.against.empty()};
  for (const BatchItem* item : plan.chosen) {
    const fs::path record = plan.store.path_of(*item);
    if (std::error_code ignored; fs::exists(record, ignored)) {
      request.records.push_back(load_record(record));
    } else {
      request.unjudged.push_back(item->id + ": the judge could not finish it");
    }
  }
  const std::string& others = request.comes_last ? plan.batch.against : plan.batch.out;
  request.others = read_records({others}, usable_cores()).results;
  return format_comment(std::move(request), plan.contest.ranking, language);
}

}  // namespace kjudge
