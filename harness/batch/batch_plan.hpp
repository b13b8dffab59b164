// What a batch has to do: its options checked, its tree searched, and its records consulted.
#pragma once

#include <map>

#include "batch/item_files.hpp"
#include "batch/record_store.hpp"
#include "run/selection.hpp"

namespace kjudge {

class BatchPlan {
 public:
  struct Pending {
    const BatchItem* item;
    std::string_view reason;
  };

  /// Opens no device and builds nothing. Throws UsageError.
  explicit BatchPlan(Options given);

  /// Those of a `kjudge run` of this item alone.
  Options options_for(const BatchItem& item, const ItemFiles& files) const;
  /// Changes with anything that could change the item's record, but for the machine.
  std::string fingerprint(const BatchItem& item, const ItemFiles& files) const;
  /// The records of the items that have changed.
  void set_aside_outdated() const;
  /// Throws UsageError if the records so far are all from other devices than these.
  void check_devices(const std::vector<std::string>& names) const;

  Options options;  ///< with the device that the tree calls for, if it calls for one
  Tree tree;
  RecordStore store;
  std::vector<Pending> pending;
  std::map<Verdict, int64_t> verdicts;  ///< of this shard's items that are not pending

 private:
  void settle_device();
  bool fits_device(const BatchItem& item) const;
  void check_options(const BatchItem& item, const ItemFiles& files);
  void consult_store(const BatchItem& item);

  std::string device_;
  std::multimap<std::string, std::string> configs_;  ///< the paths of --config, by task
  std::map<std::string, std::string> task_hashes_;
  std::map<std::string, std::string> recorded_devices_;  ///< each name's kind
};

/// The gravest of its results'.
Verdict verdict_of(const Record& record);

}  // namespace kjudge
