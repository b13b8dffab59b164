// One size of a problem whose reference is in PyTorch.
#pragma once

#include <map>
#include <string>

namespace kjudge {

inline constexpr size_t kMaxWorkloads = 256;

/// The reference's own inputs. Every other variant is the judge's invention.
inline constexpr const char* kDeclared = "declared";

struct Workload {
  std::string id;  ///< empty for the only one of a plain reference
  /// What sets its sizes, for the record: constants, axes or keywords, each value as text.
  std::map<std::string, std::string> settings;
  std::string details;  ///< whatever else its format's Python reader needs
  bool timed = true;
  bool varied = true;  ///< whether the variants of its inputs are judged too
  bool quick = true;   ///< whether the suite `quick` has it
};

}  // namespace kjudge
