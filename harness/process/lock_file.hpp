// The files through which the kjudge processes of one machine see each other.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "support/descriptor.hpp"

namespace kjudge {

// All of these throw MachineError.

/// In the folder that every job on the machine shares.
std::string lock_path(const std::string& name);
Descriptor open_lock_file(const std::string& path);
[[noreturn]] void cannot_lock(const std::string& path);

/// `kind` is LOCK_SH or LOCK_EX. Calls `waiting` again and again. Throws Interrupted too.
Descriptor take_lock(const std::string& path, int kind, const std::function<void()>& waiting);
/// Whether anyone has a shared lock on it.
bool is_held(const std::string& path);

/// Held by many together, or by one alone. Those who want it alone go first, but not for ever.
class FairLock {
 public:
  /// One who would share it lets the others go first for at most `deference_s`.
  FairLock(std::string stem, double deference_s)
      : stem_(std::move(stem)), deference_s_(deference_s) {}

  /// False if its deference ran out. Throws Interrupted too.
  bool take(bool alone, const std::function<void()>& waiting);
  void release();

  /// Whether another is next in line.
  bool wanted() const;
  /// For a sharer: whether another wants it alone.
  bool wanted_alone() const { return is_held(stem_ + ".timers"); }

 private:
  std::string stem_;
  double deference_s_;
  Descriptor claim_;
  Descriptor file_;
};

}  // namespace kjudge
