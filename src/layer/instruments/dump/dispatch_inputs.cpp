#include "layer/instruments/dump/dispatch_inputs.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "layer/record/bound_state.hpp"

namespace wr::layer {
namespace {

/// For one dispatch. A bindless set could otherwise ask for a record of each of a million descriptors.
constexpr size_t kMostSources = 4096;

std::string why_unknown(Unavailable reason) {
  switch (reason) {
    case Unavailable::descriptor_buffer: return "in a descriptor buffer that the host does not write";
    case Unavailable::budget: return "unknown, because the layer ran out of its --budget";
    default: return "unknown (" + std::string(name_of(reason)) + ")";
  }
}

class InputFinder {
 public:
  InputFinder(const CommandContext& context, const WorkCommand& command, const ComputeShader& shader, CurrentSets& sets)
      : context_(context), command_(command), shader_(shader), sets_(sets) {}

  DispatchInputs run() {
    describe_launch();
    if (!shader_.use) inputs_.extract.problems.emplace_back("the program gave no SPIR-V that the layer could keep");
    if (!pipeline_.layout) inputs_.extract.problems.push_back("its layout is " + why_unknown(pipeline_.no_layout));
    if (!pipeline_.layout) return std::move(inputs_);
    context_.recording->log.for_each([this](const auto& op) {
      if constexpr (requires { bound_.apply(op); }) bound_.apply(op);
    });
    read_push_constants();
    {
      const std::lock_guard lock(sets_.mutex);
      for (uint32_t index = 0; index < pipeline_.layout->sets.size(); ++index) add_set(index);
    }
    if (shader_.use && shader_.use->uses_addresses) add_addressed_buffers();
    return std::move(inputs_);
  }

 private:
  struct BoundBinding {
    uint32_t set;
    const trace::Binding& layout;
    Measured<const DescriptorSet*> contents;
    uint64_t handle;
    std::span<const uint32_t> dynamic_offsets;
    std::optional<DescriptorBufferSets::Key> in_buffer;

    Descriptor at(uint32_t element) const {
      return contents.index() == 0 ? std::get<0>(contents)->at(layout.first + element)
                                   : Descriptor{std::get<1>(contents), layout.type};
    }
  };

  void describe_launch() {
    inputs_.extract = {.groups = command_.size,
                       .base = command_.base,
                       .indirect = command_.indirect != nullptr,
                       .conditional = context_.conditional,
                       .pipeline_flags = shader_.pipeline_flags,
                       .stage_flags = shader_.stage_flags,
                       .robustness = shader_.robustness};
    for (const trace::SpecializationValue& value : pipeline_.record.stages.front().specialization) {
      if (value.bytes.size() == sizeof(uint64_t)) inputs_.specialization += value.bytes;
    }
    if (command_.indirect == nullptr) return;
    Source& source = inputs_.sources.emplace_back(Source{Source::Role::arguments});
    const auto buffer = readable_.find(context_.device.objects.resources.of(command_.indirect->buffer));
    if (!buffer || command_.indirect->launch_words != 3)
      return source.refuse(Unavailable::untracked, "in a form that the layer can't read");
    locate_buffer(*buffer, command_.indirect->offset, sizeof(VkDispatchIndirectCommand), false, readable_, source);
    source.space = new_object_id();  // They are read once, and never stored as a region.
  }

  void read_push_constants() {
    std::string& bytes = inputs_.extract.push_constants;
    bytes.resize(pipeline_.layout->push_bytes);
    for (uint32_t word = 0; word < bytes.size() / sizeof word; ++word) {
      if (const uint32_t* value = bound_.push_constant(*pipeline_.layout, word))
        std::memcpy(&bytes[word * sizeof word], value, sizeof word);
    }
    if (bound_.why_no_push_constants(*pipeline_.layout) == Unavailable::untracked && !bytes.empty())
      inputs_.extract.problems.emplace_back("its push constants were set in a way that the layer does not follow");
  }

  void add_set(uint32_t index) {
    const SetLayout* layout = pipeline_.layout->set(index);
    if (layout == nullptr) return;
    const Measured<BoundState::Set*> found = bound_.set(trace::PipelineKind::compute, *pipeline_.layout, index);
    const BoundState::Set* set = found.index() == 0 ? std::get<0>(found) : nullptr;
    Measured<const DescriptorSet*> contents = set == nullptr ? std::get<1>(found) : set->missing;
    if (set != nullptr && set->missing == Unavailable::none) {
      const DescriptorSet* known = set->pushed ? &*set->pushed : sets_.tables.find(set->handle);
      contents = known != nullptr ? Measured<const DescriptorSet*>(known) : Unavailable::budget;
    }
    std::optional<DescriptorBufferSets::Key> in_buffer;
    if (set != nullptr && set->missing == Unavailable::descriptor_buffer) {
      if (!buffer_sets_) context_.device.descriptor_buffers.read_sets(context_.recording->log, buffer_sets_);
      const op::BindBufferSet place{{set->layout, index}, set->buffer, set->buffer_offset};
      in_buffer = DescriptorBufferSets::key_of(bound_.descriptor_buffers(), place);
      std::visit([&contents](auto read) { contents = read; },
                 find_buffer_set(buffer_sets_.get(), bound_.descriptor_buffers(), place));
    }
    std::span<const uint32_t> offsets = set != nullptr ? set->dynamic_offsets : std::span<const uint32_t>();
    for (const trace::Binding& binding : layout->record.bindings) {
      const size_t own = is_dynamic(binding.type) ? std::min<size_t>(binding.count, offsets.size()) : 0;
      add_binding({index, binding, contents, set != nullptr ? set->handle : 0, offsets.first(own), in_buffer});
      offsets = offsets.subspan(own);
    }
  }

  Source& add_source(const BoundBinding& binding, uint32_t element, uint32_t type) {
    return inputs_.sources.emplace_back(
        Source{.set = binding.set, .binding = binding.layout.binding, .descriptor = {element, type}});
  }

  void add_binding(const BoundBinding& binding) {
    const trace::Binding& layout = binding.layout;
    const spirv::BindingUse* use = shader_.use ? shader_.use->find(binding.set, layout.binding) : nullptr;
    if (use == nullptr) {
      if (layout.count > 0 && binding.at(0).missing != Unavailable::not_set)
        add_source(binding, 0, layout.type).missing = shader_.use ? Unavailable::not_used : Unavailable::no_spirv;
      return;
    }
    const bool is_inline = layout.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    inputs_.extract.bindings.push_back({binding.set, layout.binding, layout.type, is_inline ? 1 : layout.count});
    if (binding.contents.index() != 0) {
      const Unavailable why = std::get<1>(binding.contents);
      return add_source(binding, 0, layout.type).refuse(why, why_unknown(why));
    }
    if (is_inline) return add_inline_block(binding);
    const size_t earlier = inputs_.sources.size();
    add_elements(binding, *use);
    // The program may write it after recording, and a dump then needs a row on which to say so.
    if (inputs_.sources.size() == earlier && may_change(binding))
      add_source(binding, 0, layout.type).missing = Unavailable::not_set;
  }

  void add_elements(const BoundBinding& binding, const spirv::BindingUse& use) {
    const trace::Binding& layout = binding.layout;
    std::map<uint32_t, bool> certain;  // By element.
    bool any_element = false;
    for (const spirv::ElementAccess& access : use.accesses) {
      const std::optional<uint32_t> element = element_of(access);
      any_element |= !element;
      if (element && *element < layout.count) certain[*element] |= access.certain && surely_runs();
    }
    if (!any_element) {
      for (const auto& [element, is_certain] : certain) {
        watch(binding, element, 1);
        add_element(binding, element, is_certain);
      }
      return;
    }
    watch(binding, 0, layout.count);
    for (uint32_t element = 0; element < layout.count; ++element) {
      if (inputs_.sources.size() >= kMostSources && binding.at(element).missing != Unavailable::not_set) {
        return add_source(binding, element, binding.at(element).type)
            .refuse(Unavailable::too_large, "past the limit of 4,096 descriptors");
      }
      add_element(binding, element, certain.contains(element) && certain[element]);
    }
  }

  bool surely_runs() const {
    return command_.indirect == nullptr && !context_.conditional && std::ranges::count(command_.size, 0U) == 0;
  }

  std::optional<uint32_t> element_of(const spirv::ElementAccess& access) const {
    using enum spirv::ElementAccess::Index;
    if (access.index == computed) return std::nullopt;
    if (access.index == pushed) {
      const uint32_t* word = bound_.push_constant(*pipeline_.layout, access.source / sizeof(uint32_t));
      return word != nullptr ? std::optional(*word) : std::nullopt;
    }
    uint32_t value = access.value;
    for (const trace::SpecializationValue& given : pipeline_.record.stages.front().specialization) {
      if (access.index == specialized && given.id == access.source && given.bytes.size() == sizeof value)
        std::memcpy(&value, given.bytes.data(), sizeof value);
    }
    return value;
  }

  static bool may_change(const BoundBinding& binding) {
    return binding.in_buffer || (binding.layout.flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) != 0;
  }

  void watch(const BoundBinding& binding, uint32_t element, uint32_t count) {
    if (!may_change(binding)) return;
    WatchedDescriptors& watched =
        inputs_.watched.emplace_back(WatchedDescriptors{binding.handle, binding.layout.first + element, count});
    watched.in_buffer = binding.in_buffer;
    watched.hash = watched.hash_in(std::get<0>(binding.contents));
  }

  void add_inline_block(const BoundBinding& binding) {
    watch(binding, 0, binding.layout.count);
    Source& source = add_source(binding, 0, binding.layout.type);
    for (uint32_t word = 0; word < binding.layout.count; ++word) {
      const Descriptor descriptor = binding.at(word);
      if (descriptor.missing == Unavailable::budget)
        source.refuse(Unavailable::budget, why_unknown(Unavailable::budget));
      source.inline_bytes += trace::bytes_of(static_cast<uint32_t>(descriptor.offset));
    }
  }

  void add_element(const BoundBinding& binding, uint32_t element, bool is_certain) {
    const Descriptor descriptor = binding.at(element);
    // A valid program does not access a descriptor that it never wrote.
    if (descriptor.missing == Unavailable::not_set) return;
    const bool is_mutable = binding.layout.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
    Source& source = add_source(binding, element, is_mutable ? descriptor.type : binding.layout.type);
    if (descriptor.missing == Unavailable::null_descriptor) return void(source.missing = descriptor.missing);
    if (descriptor.missing != Unavailable::none)
      return source.refuse(descriptor.missing, why_unknown(descriptor.missing));

    // Vulkan counts a mutable descriptor as undefined, and so as unused, where its type is not the shader's.
    const bool is_partial = is_mutable || (binding.layout.flags & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT) != 0;
    locate_descriptor(descriptor, element < binding.dynamic_offsets.size() ? binding.dynamic_offsets[element] : 0,
                      may_change(binding) || (is_partial && !is_certain), readable_, source);
    if (source.missing == Unavailable::destroyed && (is_partial || may_change(binding))) {
      inputs_.sources.pop_back();
    } else if (source.is_image() && may_change(binding)) {
      source.refuse(
          Unavailable::update_after_bind,
          "an image that the program may replace after recording (update-after-bind, or a descriptor buffer)");
    } else if (source.can_copy() && source.is_image() && !is_certain && binding.layout.count > 1 &&
               readable_.is_in_other_layout(source.space, source.layout)) {
      source.refuse(Unavailable::may_be_unused, "an image in an array, which was last given another layout");
    } else if (source.is_image() && source.shape.aspect != VK_IMAGE_ASPECT_COLOR_BIT &&
               (context_.device.driver.families[context_.family].flags & VK_QUEUE_GRAPHICS_BIT) == 0) {
      source.refuse(Unavailable::unsupported, "a depth or stencil image, which this queue can't copy");
    }
  }

  /// Where addresses may lie in memory, any buffer that has one may be reached. Which ones are is only known once the
  /// contents are back.
  void add_addressed_buffers() {
    inputs_.uses_addresses = true;
    const std::vector<ReadableResources::Entry> buffers = readable_.addressed_buffers();
    std::vector<trace::ExtractAddress> ranges;
    ranges.reserve(buffers.size());
    for (const auto& buffer : buffers)
      ranges.push_back({buffer.address, std::get<trace::Buffer>(buffer.resource.what).size});
    std::vector<bool> is_given(buffers.size());
    const auto mark = [&is_given](size_t, size_t buffer) { is_given[buffer] = true; };
    trace::find_addresses(inputs_.extract.push_constants, 0, sizeof(uint32_t), ranges, mark);
    trace::find_addresses(inputs_.specialization, 0, sizeof(uint64_t), ranges, mark);
    const bool in_memory = inputs_.extract.addresses_in_memory =
        shader_.use->loads_addresses || std::ranges::count(is_given, true) == 0;

    for (size_t index = 0; index < buffers.size(); ++index) {
      if (!is_given[index] && !in_memory) continue;
      Source source{.role = Source::Role::address, .address = buffers[index].address};
      locate_buffer(buffers[index], 0, VK_WHOLE_SIZE, true, readable_, source);
      if (source.missing != Unavailable::destroyed) inputs_.sources.push_back(std::move(source));
    }
  }

  const CommandContext& context_;
  const WorkCommand& command_;
  const ComputeShader& shader_;
  CurrentSets& sets_;
  const PipelineInfo& pipeline_ = *context_.pipeline(trace::PipelineKind::compute)->info;
  ReadableResources& readable_ = context_.device.readable;
  BoundState bound_{context_.device.objects.resources, context_.device.capture.budget};
  std::shared_ptr<DescriptorBufferSets> buffer_sets_;
  DispatchInputs inputs_;
};

}  // namespace

DispatchInputs find_inputs(const CommandContext& context, const WorkCommand& command, const ComputeShaders& shaders,
                           CurrentSets& sets) {
  const std::shared_ptr<const ComputeShader> shader =
      shaders.find(context.compute_is_shader_object ? VK_OBJECT_TYPE_SHADER_EXT : VK_OBJECT_TYPE_PIPELINE,
                   context.bound[static_cast<size_t>(trace::PipelineKind::compute)]);
  return InputFinder(context, command, *shader, sets).run();
}

std::vector<trace::ExtractAddress> find_late_buffers(const DispatchInputs& inputs, const ReadableResources& readable) {
  std::vector<trace::ExtractAddress> late;
  if (!inputs.extract.addresses_in_memory) return late;
  std::set<uint64_t> known;
  for (const Source& source : inputs.sources) known.insert(source.address);
  for (const ReadableResources::Entry& buffer : readable.addressed_buffers()) {
    // The address just past a buffer counts as its own, and here it may be the start of a known one.
    if (!known.contains(buffer.address))
      late.push_back({buffer.address, std::get<trace::Buffer>(buffer.resource.what).size - 1});
  }
  return late;
}

}  // namespace wr::layer
