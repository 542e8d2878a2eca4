#pragma once

#include "layer/worker/interval_assigner.hpp"
#include "layer/worker/state_writer.hpp"

namespace wr::layer {

/// Goes through a submission's logs in the order in which they run, and gives each work item its identity and state.
class LogInterpreter {
 public:
  struct Tools {
    trace::Writer& writer;
    Catalog& catalog;
    StateWriter& states;
    const Matcher& matcher;
    const trace::Settings& settings;
  };

  LogInterpreter(const Tools& tools, const Submission& submission, IntervalAssigner& list)
      : tools_(tools), submission_(submission), list_(list), path_(tools.matcher) {}

  void run();

 private:
  class Run;

  uint32_t scope();
  uint32_t command(const char* name);
  uint32_t generated(GeneratedScope scope);
  void forget_stale_indices();

  Tools tools_;
  const Submission& submission_;
  IntervalAssigner& list_;
  size_t next_execution_ = 0;
  size_t next_breadcrumb_ = 0;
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
