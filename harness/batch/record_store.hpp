// A batch's folder of records. They are its only state, so there is nothing for a kill to tear.
#pragma once

#include <functional>

#include "formats/entry_tree.hpp"
#include "record/record.hpp"

namespace kjudge {

class RecordStore {
 public:
  explicit RecordStore(fs::path folder) : folder_(std::move(folder)) {}

  /// Makes the folder, and clears away what killed runs were writing. Throws UsageError.
  void open_for_writing() const;

  fs::path path_of(const BatchItem& item) const;
  /// Nothing if there is none, or it is damaged.
  std::optional<Record> read(const BatchItem& item) const;
  /// Throws MachineError, as do the next two.
  void write(const BatchItem& item, const Record& record) const;
  /// Takes an outdated record off the leaderboard. `read` still finds it, until the next `write`.
  void set_aside(const BatchItem& item) const;
  void set_aside(const std::string& orphan) const;
  void put_back(const BatchItem& item) const;

  /// The names of a batch's records that belong to none of these items.
  std::vector<std::string> orphans(const std::vector<BatchItem>& items) const;
  /// Reads those records, and also the ones among them that were set aside.
  void visit_former(const std::vector<BatchItem>& items,
                    const std::function<void(const Record&)>& visit) const;

 private:
  /// The files that belong to none of these items.
  std::vector<fs::path> unowned(const std::vector<BatchItem>& items) const;

  fs::path folder_;
};

}  // namespace kjudge
