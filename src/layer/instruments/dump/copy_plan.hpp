#pragma once

// The copies around one dispatch. It is made and recorded on the recording thread, never changes after that, and owns
// its scratch memory.

#include "layer/instruments/dump/dispatch_inputs.hpp"

namespace wr::layer {

class CopyPlan {
 public:
  struct Copy {
    HostMemory::Lease scratch;
    uint64_t offset = 0;  ///< In the scratch's buffer.
    uint64_t first_word = 0;
  };
  struct Region {
    trace::ExtractRegion record;
    std::vector<size_t> sources;  ///< By their start.
    bool is_storage = false;      ///< Any other can't change, and is copied only once.
    std::array<Copy, 2> copies;   ///< From before the dispatch, and after it.
  };

  /// Chooses what to copy within the limits. An extract takes everything or nothing, and a dump only what is storage.
  CopyPlan(DispatchInputs found, bool for_dump, bool for_extract, const trace::Settings& settings);

  uint64_t bytes() const;
  /// Takes scratch memory. Returns `none`, or why there is none.
  Unavailable allocate(CommandContext& context);
  /// Copies nothing after all. `problem` is for Extract::problems.
  void give_up(Unavailable why, std::string problem);
  void record(CommandContext& context, bool after) const;
  void plan_readback(const ReadbackTarget& target, uint64_t first_word, InjectedCommands& commands) const;

  DispatchInputs inputs;
  std::vector<Region> regions;
  uint64_t words = 0;

 private:
  bool choose_for_extract(uint64_t limit);
  void choose_for_dump(uint64_t limit);
  void choose_addressed(uint64_t most_each, uint64_t room, const char* option);
  void merge();
  void add_image_regions(std::span<const size_t> views);
  void copy_image(const Driver& driver, VkCommandBuffer commands, const Region& region, const Copy& copy) const;
};

}  // namespace wr::layer
