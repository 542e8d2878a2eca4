#pragma once

#include "layer/events/command_log.hpp"
#include "layer/gpu/host_memory.hpp"
#include "layer/gpu/queries.hpp"
#include "trace/findings.hpp"

namespace wr::layer {

/// A copy of indirect arguments: the count's word, and then the launches.
struct ArgumentCopy {
  VkBuffer source = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  VkBuffer count_source = VK_NULL_HANDLE;
  VkDeviceSize count_offset = 0;
  uint32_t launches = 1;
  uint32_t stride = 0;
  uint32_t launch_words = 0;
  HostMemory::Lease scratch;
  uint32_t first_word = 0;  ///< Among the recording's argument words.

  VkDeviceSize launch_bytes() const {
    return launches == 0 ? 0 : VkDeviceSize{launches - 1} * stride + launch_words * sizeof(uint32_t);
  }
  VkDeviceSize bytes() const { return sizeof(uint64_t) + launch_bytes(); }
};

struct DumpCopy {
  trace::Dump record;
  HostMemory::Lease scratch;  ///< Null if it is missing.
  uint64_t first_word = 0;    ///< Among the recording's dump words.
};

/// Which --dump patterns are spoken for: by a recording that may yet be submitted, or for good.
struct DumpClaims {
  std::atomic<uint64_t> recorded = 0;
  std::atomic<uint64_t> taken = 0;
};

/// Queries of one pool, or an event, that a command buffer sets. A program may wait for its work through them.
struct HostSignal {
  uint64_t object = 0;
  uint32_t first = 0;
  uint32_t last = 0;
};

/// What one command buffer holds. It never changes once ended, and outlives the command buffer for as long as a
/// submission needs it.
struct Recording {
  Recording(const std::shared_ptr<QueryPools>& pools, Budget& budget, const CommandLog::Sizes& sizes,
            uint32_t expected_stamps)
      : log(budget, sizes),
        queries{Queries(pools, budget, QueryKind::timestamp, Need::work_times, expected_stamps),
                Queries(pools, budget, QueryKind::compute_statistics),
                Queries(pools, budget, QueryKind::graphics_statistics)},
        charge(budget, sizeof(Recording)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() {
    if (dump_patterns != 0) dump_claims->recorded &= ~dump_patterns;
  }

  Queries& queries_of(QueryKind kind) { return queries[static_cast<size_t>(kind)]; }
  uint32_t stamps() const { return queries[0].results(); }

  /// An execution's results are its queries of each kind, then its arguments, and then perhaps its dumps.
  uint64_t first_word(QueryKind kind) const { return words_before(static_cast<size_t>(kind)); }
  uint64_t first_argument_word() const { return words_before(kQueryKinds); }
  uint64_t first_dump_word() const { return first_argument_word() + argument_words; }

  CommandLog log;
  std::array<Queries, kQueryKinds> queries;
  std::vector<std::shared_ptr<const Recording>> secondaries;  ///< One for each op::Execute.
  std::vector<std::unique_ptr<ArgumentCopy>> arguments;
  uint32_t argument_words = 0;
  std::vector<const ArgumentCopy*> arguments_waiting;  ///< For the end of a pass, which a primary may have to bring.
  std::vector<DumpCopy> dumps;
  uint64_t dump_words = 0;
  uint64_t dump_patterns = 0;
  DumpClaims* dump_claims = nullptr;
  HostMemory::Lease breadcrumb;  ///< Holds how many of its own work items have finished.

  uint64_t begun_in_frame = 0;
  bool damaged = false;  ///< Memory ran out while it was recorded, so its stamps and its log may disagree.
  bool one_time = false;
  bool simultaneous = false;
  bool starts_resumed = false;
  std::optional<bool> leaves_suspended;  ///< Empty if it has no pass.
  uint32_t statistics_queries = 0;
  uint32_t barriers_added = 0;

  // These take in its secondaries.
  trace::WorkCounts work{};
  bool has_timed_work = false;   ///< Meant to be, whether or not it has stamps of its own.
  bool wants_enclosing = false;  ///< Some of that could not be stamped.
  bool has_unselected_work = false;
  bool has_graphics_inputs = false;  ///< Sets or push constants.
  uint32_t unmatched_label_ends = 0;
  std::vector<std::string> open_labels;
  std::vector<bool> frame_marks;  ///< For each label that may start a frame: whether shaders ran since the one before.
  bool shaders_after_marks = false;
  std::vector<HostSignal> signals;

  Charge charge;

 private:
  uint64_t words_before(size_t kinds) const {
    uint64_t words = 0;
    for (size_t kind = 0; kind < kinds; ++kind) words += queries[kind].words();
    return words;
  }
};

inline bool runs_shaders(trace::WorkKind kind) { return kind <= trace::WorkKind::trace; }

inline trace::PipelineKind point_of(trace::WorkKind kind) {
  return kind == trace::WorkKind::draw    ? trace::PipelineKind::graphics
         : kind == trace::WorkKind::trace ? trace::PipelineKind::ray_tracing
                                          : trace::PipelineKind::compute;
}

inline void add_to(trace::WorkCounts& sum, const trace::WorkCounts& more) {
  for (size_t kind = 0; kind < sum.size(); ++kind) sum[kind] += more[kind];
}

inline uint64_t total_of(const trace::WorkCounts& work) {
  uint64_t total = 0;
  for (const uint64_t count : work) total += count;
  return total;
}

}  // namespace wr::layer
