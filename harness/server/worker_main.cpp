// kjudge-worker ROLE DEVICE: the host program for a checker or a worker that needs no Python.
#include <cstdio>

#include "process/keeper.hpp"
#include "server/serve.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("kjudge-worker is started by kjudge\n", stderr);
    return 2;
  }
  return kjudge_serve(argv[1], argv[2], kjudge::kChannelDescriptor, nullptr);
}
