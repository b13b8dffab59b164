// Which problem of a contest each entry is for, and what a record says of an entry's code.
#pragma once

#include <string>

#include "contest/contest.hpp"
#include "formats/entry_files.hpp"
#include "record/record.hpp"

namespace kjudge {

/// Gives each contest folder the organiser's problem that it is for. What is for none is left out,
/// unless the contest takes entrants' own references.
void assign_problems(Tree& tree, const Contest& contest, const Catalog& catalog);

/// Of the entry and the sources beside it, without what `problem`, if it is not null, and the
/// entry's own reference give to everyone. May be empty.
std::string sketch_entry(const ItemFiles& files, const ProblemSpec* problem);

/// For a folder that was refused before it was read as a problem.
ProblemRecord identify_reference(const fs::path& reference);

}  // namespace kjudge
