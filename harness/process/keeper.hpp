// What kjudge and kjudge-keeper agree on.
#pragma once

namespace kjudge {

/// The keeper ends everything when this socket closes, and writes the program's wait status to it.
inline constexpr int kLifelineDescriptor = 3;

/// Passed on to the program, if it is open.
inline constexpr int kChannelDescriptor = 4;

}  // namespace kjudge
