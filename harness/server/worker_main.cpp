// kjudge-worker DEVICE: the host program for native submissions.
#include <cstdio>

#include "process/keeper.hpp"
#include "server/serve.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("kjudge-worker is started by kjudge\n", stderr);
    return 2;
  }
  return kjudge_serve(argv[1], kjudge::kChannelDescriptor, nullptr);
}
