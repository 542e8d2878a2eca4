#pragma once

// Pipelines and shader objects. A PipelineInfo never changes, and the program's threads and the worker share in
// owning it. The device's table owns each PipelineObject, which any thread may use.

#include <array>
#include <bit>
#include <memory>
#include <mutex>

#include "layer/events/layouts.hpp"
#include "layer/events/matcher.hpp"

namespace wr::layer {

/// What a shader's code is called. Pipelines share it with their module, which the program may name after them.
class ShaderNames {
 public:
  explicit ShaderNames(std::string_view file) : source_file(file) {}

  void rename(std::string_view name);
  std::string debug_name() const;

  const std::string source_file;

 private:
  mutable std::mutex mutex_;
  std::string debug_name_;
};

struct ShaderModule {
  ContentId id;
  std::shared_ptr<ShaderNames> names;
};

/// A pipeline, a library or a shader object. It owns all that it needs, since its parts may be destroyed before it.
struct PipelineInfo {
  trace::Pipeline record;  ///< With no debug name.
  std::shared_ptr<const PipelineLayout> layout;
  Unavailable no_layout = Unavailable::budget;  ///< Why, if that is null.
  /// A dynamic value's words only give its length, and none means any.
  std::vector<trace::GraphicsValue> graphics;
  bool runs_alone = true;  ///< Libraries and graphics shader objects run only as parts of others.
  std::vector<std::shared_ptr<const ShaderNames>> shader_names;
  Charge charge;

  /// The record, with this debug name, or else with the name that its shaders have by now.
  trace::Pipeline named(std::string debug_name) const;
};

class PipelineObject {
 public:
  PipelineObject(std::shared_ptr<const PipelineInfo> described, const Matcher& matcher) : info(std::move(described)) {
    rename({}, matcher);
  }

  void rename(std::string_view name, const Matcher& matcher);
  trace::Pipeline named() const;
  Matches matches() const {
    return {selectors_.load(std::memory_order_relaxed), dumps_.load(std::memory_order_relaxed)};
  }

  const ObjectId id = new_object_id();
  const std::shared_ptr<const PipelineInfo> info;

 private:
  mutable std::mutex mutex_;
  std::string name_;
  std::atomic<uint64_t> selectors_ = 0;
  std::atomic<uint64_t> dumps_ = 0;
};

/// The shader objects that are bound for drawing, by the bit number of their stage.
template <class T>
using GraphicsShaders = std::array<T, 8>;

inline size_t stage_slot(uint32_t stage) { return static_cast<size_t>(std::countr_zero(stage)) % 8; }

/// Shader objects that draw together count as one pipeline.
trace::Pipeline combine_shaders(const std::vector<trace::Pipeline>& shaders);

/// Puts the stages in a fixed order and derives the id.
void identify(trace::Pipeline& pipeline);

std::vector<trace::SpecializationValue> specialization_of(const VkSpecializationInfo* info);

}  // namespace wr::layer
