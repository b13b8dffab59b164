// The layout of halves in shared memory that the copy engine and wgmma both understand.
//
// A panel is some rows of 64 halves, or 128 bytes each. A wider tile is several panels, one after
// another. The eight 16-byte vectors of row r are swizzled: vector v is stored at place v ^ (r %
// 8), so that a column of vectors falls in eight different banks.
#pragma once

#include "cuda/common/plan.hpp"

namespace kjudge::kernels {

inline constexpr int kHalfBytes = 2;
inline constexpr int kPanelColumns = 64;
inline constexpr int kPanelRowBytes = kPanelColumns * kHalfBytes;
/// The swizzle repeats after eight rows. It works on addresses, so a panel starts at a multiple.
inline constexpr int kSwizzleBytes = 8 * kPanelRowBytes;

/// Where an element lies, in bytes from its panel's start.
KJ_PORTABLE constexpr int panel_offset(int row, int column) {
  return row * kPanelRowBytes + ((column * kHalfBytes) ^ ((row & 7) * kVectorBytes));
}

/// The rows of one wgmma's result.
inline constexpr int kWgmmaRows = 64;
/// What a warpgroup needs for its results on their way out: two panels of 16 rows for each warp.
inline constexpr int kOutboxBytes = 2 * kWgmmaRows * kPanelRowBytes;

}  // namespace kjudge::kernels
