// SHA-256 (FIPS 180-4), so that a record's hashes can be checked with sha256sum.
#pragma once

#include <string>
#include <string_view>

namespace kjudge {

/// 64 lower-case hexadecimal digits.
std::string sha256(std::string_view bytes);

}  // namespace kjudge
