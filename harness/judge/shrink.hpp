// Looks for a smaller shape on which a submission is wrong too.
#pragma once

#include <functional>

#include "problem/case.hpp"

namespace kjudge {

/// Greedy, one axis at a time. `fails` is only asked about valid cases that are not empty.
Shape shrink_shape(const Task& task, Case spec, const std::function<bool(const Case&)>& fails);

}  // namespace kjudge
