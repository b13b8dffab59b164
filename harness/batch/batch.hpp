// Judges what a batch's plan has pending, on all its devices, each submission to a record.
#pragma once

#include <functional>

#include "batch/batch_plan.hpp"

namespace kjudge {

/// Told of each record once it is stored, by one thread at a time, with how many are still to come.
using RecordStored = std::function<void(const BatchItem& item, const Record& record, size_t left)>;

/// `events` hears of the batch as a whole, from any thread, and not of each submission's progress.
/// An item that the machine fails to judge gets a notice and no record. Throws UsageError,
/// MachineError or Interrupted.
void judge_pending(const BatchPlan& plan, Events& events, const RecordStored& stored);

}  // namespace kjudge
