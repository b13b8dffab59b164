// When an entry's code first came, as a folder of records shows it. A small edit or a new name must
// not put an author after those who have copied the entry since.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "batch/record_store.hpp"

namespace kjudge {

class EntryDates {
 public:
  EntryDates() = default;
  /// Keeps what it needs of the records whose entries are no longer in the tree.
  EntryDates(const RecordStore& store, const Tree& tree);

  /// The earliest date of nearly the same code: in `own`, the entry's earlier record, or in a
  /// former entry of the same author for the same problem.
  std::optional<std::string> inherited(const Result& result,
                                       const std::optional<Record>& own = {}) const;

 private:
  std::multimap<std::string, SubmissionRecord> former_;  ///< by author and problem
};

}  // namespace kjudge
