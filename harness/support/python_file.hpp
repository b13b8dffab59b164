// A Python file that is read once, so that what runs is what was hashed.
#pragma once

#include <string>

namespace kjudge {

struct PythonFile {
  std::string path;  ///< absolute; its siblings are imported from beside it
  /// Its bytes. They stay in the parent, and other processes get the snapshot.
  std::string source;
  std::string snapshot;  ///< a private copy of `source`, which runs under the name `path`
};

}  // namespace kjudge
