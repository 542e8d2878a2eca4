#pragma once

// Goes through a submission's logs in the order in which they run, and gives each work item its identity and state.
// It runs on the worker, and owns only what is bound at its place in those logs.

#include "layer/worker/interval_assigner.hpp"
#include "layer/worker/state_writer.hpp"

namespace wr::layer {

class LogInterpreter {
 public:
  struct Tools {
    trace::Writer& writer;
    Catalog& catalog;
    Catalog::DeviceObjects& objects;
    StateWriter& states;
    const Matcher& matcher;
    std::optional<uint64_t> paused_until_frame;  ///< In which wr-control last started a recording.
  };

  LogInterpreter(const Tools& tools, const Submission& submission, IntervalAssigner& assigner)
      : tools_(tools), submission_(submission), assigner_(assigner), path_(tools.matcher) {}

  void run();

 private:
  class Run;

  /// Empty if nothing needs them.
  std::span<uint64_t> work_ids_of(const Execution& execution, const Execution& primary);
  uint32_t scope();
  uint32_t command(const char* name);
  uint32_t generated(GeneratedScope scope);
  void forget_stale_indices();

  Tools tools_;
  const Submission& submission_;
  IntervalAssigner& assigner_;
  size_t next_execution_ = 0;
  ScopePath path_;
  trace::BlobId pass_ = 0;

  // Indices into the writer's tables, which last until it flushes.
  uint64_t flushes_ = 0;
  uint64_t frame_ = 0;
  std::vector<uint32_t> scopes_;  ///< For the first entries of the path.
  std::vector<std::pair<const char*, uint32_t>> commands_;
  std::optional<std::pair<GeneratedScope, uint32_t>> generated_;
};

}  // namespace wr::layer
