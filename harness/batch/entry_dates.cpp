#include "batch/entry_dates.hpp"

#include "code/sketch.hpp"
#include "support/text.hpp"

namespace kjudge {
namespace {

std::string author_and_problem(const Result& result) {
  const bool by_code = result.problem && !result.problem->code_sha256.empty();
  return normal_name(result.submission.author) + '\n' +
         (by_code ? result.problem->code_sha256 : normal_name(result.task));
}

}  // namespace

EntryDates::EntryDates(const RecordStore& store, const Tree& tree) {
  store.visit_former(tree.items, [&](const Record& record) {
    for (const Result& result : record.results)
      former_.emplace(author_and_problem(result), result.submission);
  });
}

std::optional<std::string> EntryDates::inherited(const Result& result,
                                                 const std::optional<Record>& own) const {
  const std::string sketch = result.submission.code_sketch.value_or("");
  std::optional<std::string> date;
  const auto consider = [&](const SubmissionRecord& earlier) {
    if (earlier.submitted_at && (!date || earlier.submitted_at < date) &&
        similarity(sketch, earlier.code_sketch.value_or("")) >= kCopySimilarity)
      date = earlier.submitted_at;
  };
  if (own && !own->results.empty()) consider(own->results.front().submission);
  for (auto [at, end] = former_.equal_range(author_and_problem(result)); at != end; ++at)
    consider(at->second);
  return date;
}

}  // namespace kjudge
