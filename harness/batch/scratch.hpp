// Where a batch's builds and workers keep their files.
#pragma once

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace kjudge {

/// Becomes this process's TMPDIR. It is locked while in use, so that the next batch can tell which
/// folders were left by one that was killed, and remove them.
class BatchScratch {
 public:
  BatchScratch();

 private:
  Descriptor lock_;  ///< first, so that it lasts until the folder is gone
  ScratchFolder folder_;
};

}  // namespace kjudge
