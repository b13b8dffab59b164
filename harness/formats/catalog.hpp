// The tasks that a command can name: the built-in ones, and those of the user's folders.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problem/problem_spec.hpp"

namespace kjudge {

class Catalog {
 public:
  /// Throws UsageError.
  explicit Catalog(const std::vector<std::string>& task_folders = {});
  /// These problems, and no built-in ones.
  static Catalog of(std::vector<ProblemPtr> problems);

  /// The built-in ones in order of name, and then the user's.
  const std::vector<ProblemPtr>& tasks() const { return tasks_; }
  /// It replaces a built-in task of its name. Throws UsageError if another folder has that name.
  ProblemPtr add(ProblemSpec task);

  /// Takes the name as people type it. Null if there is none.
  ProblemPtr named(std::string_view name) const;
  /// The same, but it throws UsageError, suggesting the nearest.
  ProblemPtr find(std::string_view name) const;
  /// The task that a file's name or its first line names, such as softmax2d for my_softmax2d_v2.cu.
  ProblemPtr guess(const std::string& path) const;

 private:
  std::vector<ProblemPtr> tasks_;
};

}  // namespace kjudge
