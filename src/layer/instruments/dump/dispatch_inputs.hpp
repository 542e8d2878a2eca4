#pragma once

// Finds all that the dispatch which is about to be recorded can reach. It runs on the recording thread.

#include "layer/instruments/dump/compute_shaders.hpp"
#include "layer/instruments/dump/current_sets.hpp"
#include "layer/instruments/dump/source.hpp"
#include "layer/record/command_context.hpp"

namespace wr::layer {

struct DispatchInputs {
  trace::Extract extract;  ///< Its launch and flags, and its bindings without their descriptors.
  /// By set, binding and element, and then by address. A storage binding that the shader does not use has one.
  std::vector<Source> sources;
  std::vector<WatchedDescriptors> watched;
  std::string specialization;  ///< The 64-bit constants, which may be addresses.
  bool uses_addresses = false;
};

/// The context must have a compute pipeline that the layer knows.
DispatchInputs find_inputs(const CommandContext& context, const WorkCommand& command, const ComputeShaders& shaders,
                           CurrentSets& sets);

/// For the submitting thread: the buffers that the dispatch may reach, and that had no address when it was recorded.
std::vector<trace::ExtractAddress> find_late_buffers(const DispatchInputs& inputs, const ReadableResources& readable);

}  // namespace wr::layer
