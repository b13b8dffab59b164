#include "batch/pull_request.hpp"

#include <set>
#include <utility>

#include "batch/entry_dates.hpp"
#include "device/host_info.hpp"
#include "record/stored_record.hpp"
#include "report/leaderboard/record_search.hpp"

namespace kjudge {
namespace {

/// Among the records of --against, an entry comes last unless its code was there before.
void date_against(const RecordStore& store, const EntryDates& dates, const BatchItem& item,
                  Record& record) {
  const std::optional<Record> own = store.read(item);
  for (Result& result : record.results) {
    const std::string last = '~' + result.submission.submitted_at.value_or("");  // after any date
    result.submission.submitted_at = dates.inherited(result, own).value_or(last);
  }
}

void drop_removed(const BatchPlan& plan, std::vector<RankedResult>& results) {
  if (plan.batch.since.empty() || !plan.has_whole_tree()) return;
  std::set<std::string> present;
  for (const BatchItem& item : plan.tree.items) present.insert(item.id);
  std::erase_if(results, [&](const RankedResult& one) {
    return plan.is_new(one.submission) && !present.contains(one.submission);
  });
}

}  // namespace

std::string comment_on(const BatchPlan& plan, Language language) {
  const bool apart = !plan.batch.against.empty();
  const std::string& others = apart ? plan.batch.against : plan.batch.out;
  const RecordStore store(others);
  const EntryDates dates =
      apart && plan.has_whole_tree() ? EntryDates(store, plan.tree) : EntryDates();
  PullRequest request{.unjudged = plan.left_out};
  for (const BatchItem* item : plan.chosen) {
    const fs::path record = plan.store.path_of(*item);
    if (std::error_code ignored; fs::exists(record, ignored)) {
      request.records.push_back(load_record(record));
      if (apart) date_against(store, dates, *item, request.records.back());
    } else {
      request.unjudged.push_back(item->id + ": the judge could not finish it");
    }
  }
  request.others = read_records({others}, usable_cores()).results;
  drop_removed(plan, request.others);
  return format_comment(std::move(request), plan.contest.ranking, language);
}

}  // namespace kjudge
