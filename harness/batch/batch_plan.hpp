// What a batch has to do: its options checked, its tree searched, and its records consulted.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "batch/entry_dates.hpp"
#include "batch/options.hpp"
#include "batch/record_store.hpp"
#include "contest/contest.hpp"
#include "formats/entry_files.hpp"
#include "run/request.hpp"

namespace kjudge {

class BatchPlan {
 public:
  struct Pending {
    const BatchItem* item;
    std::string_view reason;
  };

  /// Opens no device and builds nothing. Throws UsageError.
  BatchPlan(RunOptions run_options, BatchOptions batch_options, Events& events);

  /// That of a `kjudge run` of this item alone.
  Request request_for(const BatchItem& item, const ItemFiles& files) const;
  /// When its code first came, as far as git or an earlier record shows.
  std::string submitted_at(const BatchItem& item, const ItemFiles& files,
                           const Result& result) const;
  /// Whether --since chooses this path, or something below it. Without --since, it chooses all.
  bool is_new(const std::string& path) const;
  /// Whether the tree is of a whole folder. One entry's says nothing of the rest of its contest.
  bool has_whole_tree() const { return tree.root == batch.folder; }
  /// Changes with anything that could change the item's record, but for the machine.
  std::string fingerprint(const BatchItem& item, const ItemFiles& files) const;
  /// The records of the items that have changed.
  void set_aside_outdated() const;
  /// Throws UsageError if the records so far are all from other devices than these.
  void check_devices(const std::vector<std::string>& names) const;
  bool sandboxed() const { return options.sandbox.value_or(true); }

  const Contest contest;
  const RunOptions options;
  const BatchOptions batch;
  Catalog catalog;
  DeviceChoice device;  ///< the option's, or the kind that the tree calls for
  Tree tree;
  RecordStore store;
  std::vector<const BatchItem*> chosen;  ///< those of this shard, and of --since
  std::vector<std::string> left_out;     ///< what --since chooses but is not judged, and why
  std::vector<Pending> pending;
  std::map<Verdict, int64_t> verdicts;  ///< of this shard's items that are not pending

 private:
  /// A task's cases are read once, so that every submission gets the same.
  struct TaskCases {
    std::vector<Selection> all;
    std::string hash;
  };

  void choose_items();
  void leave_out_strays();
  void note_orphans() const;
  void settle_device();
  bool fits_device(const BatchItem& item) const;
  void check_options(const BatchItem& item, const ItemFiles& files);
  void consult_store(const BatchItem& item);

  Events& events_;
  std::vector<Selection> configs_;  ///< those of --config
  std::map<std::string, TaskCases> tasks_;
  bool checked_a_reference_ = false;
  std::map<std::string, std::string> recorded_devices_;  ///< each name's kind
  std::string started_at_;
  std::map<std::string, std::string> arrivals_;  ///< by file
  EntryDates dates_;
  std::optional<std::set<std::string>> changed_;  ///< the files that --since chooses
};

/// The gravest of its results'.
Verdict verdict_of(const Record& record);

}  // namespace kjudge
