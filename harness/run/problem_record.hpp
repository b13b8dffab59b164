// What a result says of its problem, beyond the name and the hashes.
#pragma once

#include "judge/case_job.hpp"
#include "judge/server_process.hpp"
#include "record/record.hpp"
#include "run/selection.hpp"

namespace kjudge {

/// Its hidden cases and, if an entrant brought the reference, what identifies that.
void note_problem(const Selection& selection, Result& result);

/// Asks the checker for the answers of a reference that an entrant brought. `job` is any of its
/// cases. A reference that fails here keeps its verdict, and is known by its code alone.
void add_answers(ProcessSlot& checker, const CaseJob& job, Result& result);

}  // namespace kjudge
