// What `kjudge batch` says beyond a run's options, as it was typed.
#pragma once

#include <string>

namespace kjudge {

struct BatchOptions {
  std::string folder;
  std::string out;
  std::string shard = "0/1";
  std::string problems;
  std::string authors;
  std::string contest;
  std::string since;
  std::string comment;
  std::string against;
  std::string language;
  bool prune = false;
  size_t jobs = 0;
  bool dry_run = false;
};

}  // namespace kjudge
