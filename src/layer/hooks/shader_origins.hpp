#pragma once

// What module identifiers and pipeline binaries stand for, so that a pipeline which is made from them has the id and
// the name that it had when it was made from SPIR-V. Any thread may use it, and it owns its tables.

#include <map>
#include <mutex>

#include "layer/events/pipelines.hpp"

namespace wr::layer {

struct Device;

class ShaderOrigins {
 public:
  explicit ShaderOrigins(Budget& budget) : charge_(Charge::lasting(budget)) {}

  void add_identifier(std::string_view identifier, const ShaderModule& module);
  /// Nothing if this process never asked for the identifier.
  std::optional<ShaderModule> module_of(std::string_view identifier) const;

  /// `source` is the pipeline that they were taken from, or null.
  void add_binaries(std::span<const uint64_t> handles, std::span<const ContentId> keys,
                    std::shared_ptr<const PipelineInfo> source);
  void remove_binary(uint64_t handle);
  /// Gives the stages that have no code their source's, or else a hash of the binaries' keys.
  void identify_stages(const void* chain, PipelineInfo& pipeline) const;

 private:
  mutable std::mutex mutex_;
  Charge charge_;
  std::map<ContentId, ShaderModule> modules_;
  std::map<uint64_t, ContentId> keys_;
  std::map<ContentId, std::shared_ptr<const PipelineInfo>> sources_;  ///< By a hash of all their binaries' keys.
};

/// Gives the worker the code, and returns what identifies it.
ShaderModule add_shader(Device& device, const void* code, size_t size);

}  // namespace wr::layer
