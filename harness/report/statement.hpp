// What entrants are told of a problem. It never holds a hidden case.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kjudge {

struct StatementTensor {
  std::string name;
  std::string role;   ///< "input" or "output"
  std::string shape;  ///< by the task's axes: "[N, C, H, W]"
  std::string dtype;  ///< empty if it is the case's
};

struct StatementCase {
  std::string id;
  bool edge_check = false;
  std::string inputs;  ///< its shape, parameters, dtype and distribution, in words
};

struct SourceFile {
  std::string name;
  std::string language;  ///< "cuda", "cpp" or "python"
  std::string text;
};

/// Any text or list may be empty.
struct Statement {
  std::string name;  ///< what an entry's file is named after
  std::string title;
  std::string description;  ///< the organiser's, as plain text
  std::string formula;
  std::vector<StatementTensor> tensors;
  std::vector<std::string> conditions;  ///< that every case's sizes meet
  std::vector<std::string> parameters;  ///< a sentence for each
  std::vector<StatementCase> cases;
  int64_t hidden_cases = 0;
  std::string bound;                   ///< how far an answer may be from the reference's
  std::vector<SourceFile> references;  ///< a PyTorch reference, which stands for the formula
  std::vector<SourceFile> starters;
};

}  // namespace kjudge
