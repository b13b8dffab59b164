// What kjudge and kjudge-keeper agree on.
#pragma once

namespace kjudge {

/// The keeper ends everything when this socket closes, and writes the program's wait status to it.
inline constexpr int kLifelineDescriptor = 3;

/// One-byte requests on the lifeline. The keeper signals the program's process group, and then
/// writes kSignalSent, an int that no wait status equals.
inline constexpr char kPauseRequest = 'p';
/// A pause of the processes outside that group too, which is answered once it has taken effect.
inline constexpr char kStopRequest = 's';
inline constexpr char kResumeRequest = 'r';
inline constexpr int kSignalSent = -1;

/// Passed on to the program, if it is open.
inline constexpr int kChannelDescriptor = 4;

}  // namespace kjudge
