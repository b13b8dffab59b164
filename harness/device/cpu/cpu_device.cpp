#include "device/cpu/cpu_device.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "device/cpu/floor.hpp"
#include "device/cpu/peak.hpp"
#include "device/host_info.hpp"
#include "problem/draw_element.hpp"
#include "support/stopwatch.hpp"

namespace kjudge {
namespace {

/// Elements per piece of threaded work: enough to outweigh waking a thread.
constexpr int64_t kPiece = 8192;

int64_t first_change(const Watched& region) {
  const auto [data, size] = region.bytes;
  if (size == 0) return -1;
  if (region.original != nullptr) {
    if (std::memcmp(data, region.original, size) == 0) return -1;
    return std::mismatch(data, data + size, region.original).first - data;
  }
  const std::byte filler{region.filler};
  if (data[0] == filler && std::memcmp(data, data + 1, size - 1) == 0) return -1;
  return std::find_if(data, data + size, [&](std::byte found) { return found != filler; }) - data;
}

class CpuDevice final : public Device {
 public:
  const Environment& environment() const override { return environment_; }
  bool asynchronous() const override { return false; }
  void* stream() const override { return nullptr; }
  void wait_idle() override {}
  bool await_quiet() override { return true; }  // a stopped process leaves nothing running
  size_t free_bytes() const override { return host_free_bytes(); }

  /// Between two inaccessible pages, so that a long overrun faults before it reaches our data.
  Bytes allocate(size_t size) override {
    void* base = ::mmap(nullptr, mapped_bytes(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is inside MAP_FAILED
    if (base == MAP_FAILED) throw OutOfMemory(std::strerror(errno));
    const Bytes bytes{static_cast<std::byte*>(base) + page_bytes_, size};
    if (::mprotect(bytes.data, size, PROT_READ | PROT_WRITE) != 0) {
      release(bytes);
      throw OutOfMemory(std::strerror(ENOMEM));
    }
    return bytes;
  }

  void release(Bytes bytes) noexcept override {
    if (bytes.data != nullptr) ::munmap(bytes.data - page_bytes_, mapped_bytes(bytes.size));
  }

  std::unique_ptr<SharedMemory> share(size_t size, Descriptor existing) override {
    return share_host_memory(size, std::move(existing));
  }

  void upload(Bytes to, const void* from) override {
    std::copy_n(static_cast<const std::byte*>(from), to.size, to.data);
  }

  void download(void* to, Bytes from) override {
    std::copy_n(from.data, from.size, static_cast<std::byte*>(to));
  }

  void fill(Bytes to, uint32_t word) override {
    std::byte* at = to.data;
    std::byte* const end = to.data + to.size;
    const auto phase = [&] { return reinterpret_cast<uintptr_t>(at) % 4; };
    for (; at < end && phase() != 0; ++at) *at = static_cast<std::byte>(word >> (8 * phase()));
    const ptrdiff_t words = (end - at) / 4;
    std::fill_n(reinterpret_cast<uint32_t*>(at), words, word);
    for (at += 4 * words; at < end; ++at) *at = static_cast<std::byte>(word >> (8 * phase()));
  }

  void copy(Bytes to, const std::byte* from, bool backwards) override {
    constexpr size_t kStep = 4096;
    if (!backwards) return upload(to, from);
    for (size_t end = to.size; end > 0;) {
      const size_t size = std::min(end, kStep);
      end -= size;
      std::memcpy(to.data + end, from + end, size);
    }
  }

  void generate(const InputRecipe& recipe, void* to) override {
#pragma omp parallel for if (recipe.elements > kPiece)
    for (int64_t index = 0; index < recipe.elements; ++index) draw_element(recipe, index, to);
  }

  void gather(const View& from, Bytes to, bool backwards) override {
    if (from.axes == 1 && from.strides[0] == 1) return copy(to, from.data, backwards);
    const int64_t count = static_cast<int64_t>(to.size) / from.element_bytes;
    for (int64_t i = 0; i < count; ++i)
      gather_element(from, backwards ? count - 1 - i : i, to.data);
  }

  std::vector<int64_t> find_changes(std::span<const Watched> regions) override {
    std::vector<int64_t> offsets(regions.size());
    std::ranges::transform(regions, offsets.begin(), first_change);
    return offsets;
  }

  Tally compare(const Comparison& job) override {
    const int64_t pieces = divide_up(job.count, kPiece);
    std::vector<Tally> tallies(static_cast<size_t>(pieces));
#pragma omp parallel for if (pieces > 1)
    for (int64_t piece = 0; piece < pieces; ++piece) {
      Tally tally;
      const int64_t end = std::min(job.count, (piece + 1) * kPiece);
      for (int64_t offset = piece * kPiece; offset < end; ++offset)
        compare_element(job, offset, tally);
      tallies[static_cast<size_t>(piece)] = tally;
    }
    Tally total;
    for (const Tally& tally : tallies) total.merge(tally);
    return total;
  }

  int floor_variants() const override { return 2; }

  void run_floor(int variant, std::span<const Bytes> inputs,
                 std::span<const Bytes> outputs) override {
    stream_on_host(inputs, outputs, /*threaded=*/variant == 0);
  }

  Reading take_sample(const SamplePlan& plan) override {
    plan.prepare();
    const Stopwatch clock;
    plan.call();
    Reading reading;
    reading.time_us = reading.host_us = clock.microseconds();
    plan.capture();
    return reading;
  }

  Activity take_activity() override { throw CannotTrace("the cpu device launches no kernels"); }

 private:
  std::optional<double> measure_peak(const std::string& type) override {
    return measure_host_peak(type);
  }

  size_t mapped_bytes(size_t size) const {
    return (size + page_bytes_ - 1) / page_bytes_ * page_bytes_ + 2 * page_bytes_;
  }

  Environment environment_ = host_environment();
  size_t page_bytes_ = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace kjudge
