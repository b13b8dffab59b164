// A moment as records write it.
#pragma once

#include <fmt/chrono.h>

#include <ctime>
#include <string>

namespace kjudge {

/// "2026-01-31T12:00:00Z", which sorts as the moments do.
inline std::string utc_text(std::time_t time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(time));
}

}  // namespace kjudge
