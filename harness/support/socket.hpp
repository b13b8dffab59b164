// Unix sockets that carry file descriptors beside their bytes.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "support/descriptor.hpp"

namespace kjudge {

/// Two connected ends. Throws MachineError.
std::pair<Descriptor, Descriptor> socket_pair();

/// One send of `bytes`, which must not be empty, with a copy of `descriptor`. Returns as send does.
ssize_t send_with_descriptor(int socket, std::string_view bytes, int descriptor);

/// One read. A descriptor that came with the bytes goes to `descriptor`. Returns as read does.
ssize_t receive_with_descriptor(int socket, std::span<char> bytes, Descriptor& descriptor);

}  // namespace kjudge
