// y = the inclusive sum along each row of x.
//
// x and y are [B, D]: each element is read once and written once. The tensor is taken as a flat run
// of tiles, each of which one block scans in shared memory (tile.cuh). A tile is whole rows, if a
// row fits. If not, tiles trade their totals through a tree (carry.cuh).
#include "cuda/common/launch.cuh"
#include "cuda/common/staging.cuh"
#include "cuda/prefix_sum/carry.cuh"
#include "cuda/prefix_sum/tile.cuh"

namespace kjudge::kernels::scan {
namespace {

template <class T>
__global__ void __launch_bounds__(ScanPlan::kMostThreads)
    scan_tiles(Rows<T> rows, ScanPlan plan, Total* totals) {
  extern __shared__ __align__(kLineBytes) char room[];
  __shared__ Arrival arrival;
  const int64_t first = int64_t{blockIdx.x} * plan.tile;
  const auto count = static_cast<int>(min(rows.elements - first, int64_t{plan.tile}));
  arrival.prepare();
  T* tile = stage_in(arrival, room, rows.x, rows.elements, first, count);
  // A tile waits for the slowest load before it, so those loads should find their data in L2.
  if (plan.kind == ScanKind::kTree && threadIdx.x == kWarp) {
    const int64_t later = first + ScanPlan::kPrefetchBytes / sizeof(T);
    if (later + plan.tile <= rows.elements) prefetch(rows.x + later, plan.room_bytes());
  }
  const auto skew = static_cast<int>(tile - reinterpret_cast<T*>(room));
  const RowStarts starts = rows.starts_in(first, skew, plan.threads * Strip<T>::kLength);
  arrival.wait();

  scan_room(tile - skew, starts, [&](float total) {
    constexpr int kTile = ScanPlan::kThreads * Strip<T>::kLength;
    if (plan.kind != ScanKind::kTree) return 0.0F;
    return exchange_totals(plan, totals, static_cast<int>(rows.start_of_row_at(first) / kTile),
                           starts.first == kTile, total);
  });
  stage_out(rows.y + first, tile, count);
  finish_stage_out();
}

template <class T>
ScanPlan plan_for(const kj_call* call) {
  const int64_t* shape = call->inputs[0].shape;
  return plan_scan(shape[0], shape[1], sizeof(T), chip_for(scan_tiles<T>));
}

template <class T>
void launch(const kj_call* call) {
  const ScanPlan plan = plan_for<T>(call);
  const int64_t length = call->inputs[0].shape[1];
  const Rows<T> rows{kj::input<T>(call), kj::output<T>(call), kj_elements(call->inputs),
                     Divider<uint64_t>(length),
                     Divider<uint32_t>(std::min<int64_t>(length, plan.room_bytes()))};
  const cudaStream_t stream = kj::stream(call);
  auto* totals = static_cast<Total*>(call->workspace);
  const bool trades = plan.kind == ScanKind::kTree;
  if (trades) {
    clear_totals<<<grid_for(plan.totals, plan.threads), plan.threads, 0, stream>>>(totals,
                                                                                   plan.totals);
  }
  const auto kernel = scan_tiles<T>;
  Launch{.blocks = static_cast<unsigned>(plan.tiles),
         .threads = plan.threads,
         .shared_bytes = plan.room_bytes(),
         .early = trades && chip_for(kernel).hopper}(stream, kernel, rows, plan, totals);
}

}  // namespace
}  // namespace kjudge::kernels::scan

size_t kj_workspace_bytes(const kj_call* call) {
  using namespace kjudge::kernels::scan;
  if (kj_elements(call->inputs) == 0) return 0;
  return kj::with_dtype(
      call, [&](auto type) { return plan_for<decltype(type)>(call).totals * sizeof(Total); });
}

kj_status kj_solve(const kj_call* call) {
  if (kj_elements(call->inputs) == 0) return KJ_OK;
  kj::with_dtype(call, [&](auto type) { kjudge::kernels::scan::launch<decltype(type)>(call); });
  return kj::cuda_status(call);
}
