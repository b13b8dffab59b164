// Attention on Hopper: a pipeline from the copy engine to wgmma.
//
// One block stays on each multiprocessor and takes job after job. One thread, the producer, keeps
// tiles of q, k and v coming (stages.cuh). Two or three warpgroups, the consumers, each take 64 of
// a job's queries through all of its keys.
//
// The softmax does not use the tensor cores, and takes about as long as the products. So the
// consumers take turns: while one has the tensor cores, the others weigh their scores.
//
//   consumer 0   | scores 1, values 0 |     softmax 1      | scores 2, values 1 |
//   consumer 1   |     softmax 0      | scores 1, values 0 |     softmax 1      |
//
// The turns run on from job to job: one job's last values share a turn with the next's first
// scores.
#pragma once

#include "cuda/attention/stages.cuh"
#include "cuda/common/wgmma.cuh"

namespace kjudge::kernels::attention {

/// The consumers' turns. Hardware barrier 1 + c joins consumer c, which waits at it, and the one
/// before, which only arrives.
template <int Consumers>
struct Turns {
  int consumer;

  __device__ void wait() const {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + consumer), "n"(2 * kWarpgroup) : "memory");
  }
  __device__ void pass() const {
    asm volatile("bar.arrive %0, %1;" ::"r"(1 + (consumer + 1) % Consumers), "n"(2 * kWarpgroup)
                 : "memory");
  }
};

template <class T, int Width, int Consumers>
class Consumer {
 public:
  __device__ Consumer(const Arguments& arguments, Shared<Width, Consumers>& shared, int warp)
      : arguments_(arguments),
        shared_(shared),
        warp_(warp),
        turns_{warp / 4},
        outbox_(shared_address(shared.outboxes), warp) {}

  __device__ void run() {
    if (turns_.consumer == Consumers - 1) turns_.pass();  // gives consumer 0 the first turn
    Job job = next_job();
    if (job.empty()) return;
    start_scores();
    turns_.pass();
    finish_scores<0>();
    while (true) {
      attend(job);
      const Job next = next_job();
      if (next.empty()) break;
      take_turn();
      store(job);
      job = next;
    }
    start_values();
    finish_values();
    store(job);
    outbox_.wait_for_copies();
  }

 private:
  /// The shuffles show the compiler that all lanes agree, as in warp_index.
  __device__ Job next_job() {
    shared_.q.ring.wait_until_full(q_);
    const Job job = shared_.q.jobs[q_.stage];
    const auto agreed = [](int value) { return __shfl_sync(kAllLanes, value, 0); };
    return {agreed(job.head), agreed(job.first_query), agreed(job.first_key), agreed(job.end_key)};
  }

  /// Starts from the scores of the job's first tile, and ends with the weights of its last.
  __device__ void attend(const Job& job) {
    const int query = job.first_query + warp_ * kFragmentRows;
    softmax_ = {};
    sums_ = {};
    pin(sums_);
    mask(scores_, arguments_.shape, query, job.first_key);
    softmax_.weigh(scores_);
    round_weights();
#pragma unroll 1
    for (int key = job.first_key + kTileKeys; key < job.end_key; key += kTileKeys) {
      take_turn();
      mask(scores_, arguments_.shape, query, key);
      if (!softmax_.template try_to_weigh<T>(scores_, weights_)) {
        pin(scores_);  // or the compiler may start on this rare path before it is chosen
        scale_rows(sums_, softmax_.weigh(scores_));
        round_weights();
      }
#pragma unroll
      for (Operand& weights : weights_) pin(weights);
    }
    shared_.q.release_as_thread(q_);  // every thread has read the job
  }

  /// One tile's scores, and the values of the tile before.
  __device__ void take_turn() {
    start_scores();
    start_values();
    turns_.pass();
    finish_scores<1>();
    finish_values();
  }

  /// scores = q * transpose(k), once it is this consumer's turn.
  __device__ void start_scores() {
    const auto q =
        Descriptor::of(shared_.q.address(q_)) + turns_.consumer * kWgmmaRows * kPanelRowBytes;
    const auto k = Descriptor::of(shared_.k.address(k_));
    shared_.k.ring.wait_until_full(k_);
    turns_.wait();
    begin_products(scores_);
#pragma unroll
    for (int column = 0; column < Width; column += kMmaDepth) {
      multiply_transposed<T>(scores_, q + shared_.q.offset(column), k + shared_.k.offset(column),
                             column > 0);
    }
    commit_products();
  }

  /// `Later` groups of products were started after the scores.
  template <int Later>
  __device__ void finish_scores() {
    wait_for_products<Later>(scores_);
    shared_.k.release(k_);
  }

  __device__ void round_weights() {
#pragma unroll
    for (int i = 0; i < kTileKeys / kMmaDepth; ++i) {
      weights_[i] = to_operand<T>(scores_, i);
      pin(weights_[i]);
    }
  }

  /// sums += weights * v.
  __device__ void start_values() {
    const auto v = Descriptor::of(shared_.v.address(v_), shared_.v.kPanelBytes);
    shared_.v.ring.wait_until_full(v_);
    begin_products(sums_);
#pragma unroll
    for (int i = 0; i < kTileKeys / kMmaDepth; ++i)
      multiply<T>(sums_, weights_[i], v + i * kMmaDepth * kPanelRowBytes);
    commit_products();
  }

  __device__ void finish_values() {
    wait_for_products<0>(sums_);
    shared_.v.release(v_);
  }

  __device__ void store(const Job& job) {
    const int query = job.first_query + warp_ * kFragmentRows;
    const PerRow log_totals = softmax_.normalise(sums_);
    if (arguments_.plan.splits > 1) {
      const int split = job.first_key / arguments_.plan.split_keys;
      return arguments_.partials.keep(arguments_.shape, split, job.head, query, sums_, log_totals);
    }
#pragma unroll
    for (int panel = 0; panel < Width / kPanelColumns; ++panel) {
      outbox_.fill(round_panel<T>(sums_, panel));
      outbox_.send(arguments_.y, {query, panel * kPanelColumns, job.head});
    }
  }

  const Arguments& arguments_;
  Shared<Width, Consumers>& shared_;
  const int warp_;
  const Turns<Consumers> turns_;
  Outbox<> outbox_;
  Cursor q_, k_, v_;
  OnlineSoftmax<Width> softmax_;
  Fragment<kTileKeys> scores_{};
  Operand weights_[kTileKeys / kMmaDepth];  ///< the last tile's, until its values are added
  Fragment<Width> sums_;
};

/// The block is the consumers' warpgroups, and then the producer's. That one gives up most of its
/// registers, and the consumers share them.
template <class T, int Width, int Consumers>
__global__ void __launch_bounds__((Consumers + 1) * kWarpgroup, 1)
    attend_in_pipeline(const __grid_constant__ Arguments arguments) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(kSwizzleBytes) char memory[];
  auto& shared = *reinterpret_cast<Shared<Width, Consumers>*>(memory);
  constexpr int kConsumerWarps = 4 * Consumers;
  const int warp = warp_index();
  if (warp == kConsumerWarps && is_elected_lane()) {
    prefetch(arguments.q);
    prefetch(arguments.k);
    prefetch(arguments.v);
    prefetch(arguments.y);
    shared.q.ring.init(kConsumerWarps * kWarp);
    shared.k.ring.init(kConsumerWarps);
    shared.v.ring.init(kConsumerWarps);
    publish_barriers();
  }
  __syncthreads();
  let_next_kernel_start();
  if (warp < kConsumerWarps) {
    claim_registers<Consumers == 2 ? 232 : 160>();
    Consumer<T, Width, Consumers>(arguments, shared, warp).run();
  } else {
    release_registers<32>();
    if (warp == kConsumerWarps && is_elected_lane()) produce(arguments, shared);
  }
#endif
}

}  // namespace kjudge::kernels::attention
