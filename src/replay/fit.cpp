#include "replay/fit.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "shader/spirv.hpp"

namespace wr::replay {
namespace {

void check_variable(const shader::Program& program, const shader::Instruction& variable,
                    const trace::ExtractBinding& binding) {
  const std::optional<VkDescriptorType> wanted = descriptor_type_of(program, variable);
  const shader::Instruction* image = image_type_of(program, variable);
  for (const trace::ExtractDescriptor& descriptor : binding.descriptors) {
    const bool is_part = descriptor.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER &&
                         (wanted == VK_DESCRIPTOR_TYPE_SAMPLER || wanted == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
    if (wanted != plain_type(descriptor.type) && !is_part) {
      throw Error(fmt::format("the shader takes binding {}.{} for {}, and it is {}", binding.set, binding.binding,
                              describe_type(wanted.value_or(VK_DESCRIPTOR_TYPE_MAX_ENUM)),
                              describe_type(descriptor.type)));
    }
    if (image != nullptr && descriptor.image != trace::kNone &&
        static_cast<uint32_t>(view_type_of(*image)) != descriptor.view.type) {
      throw Error(fmt::format("the shader gives the image at binding {}.{} other dimensions than its view has",
                              binding.set, binding.binding));
    }
  }
}

VkFormat declared_format_at(const shader::Program& program, const trace::ExtractBinding& binding) {
  for (const shader::Instruction* variable : used_variables(program, binding.set, binding.binding)) {
    if (const shader::Instruction* image = image_type_of(program, *variable)) return declared_format_of(*image);
  }
  return VK_FORMAT_UNDEFINED;
}

/// Some drivers go by the view's format and others by the shader's. Programs get this wrong too, and may keep doing so.
void check_format(const shader::Program& program, const Launch& original, const trace::ExtractBinding& binding) {
  const VkFormat declared = declared_format_at(program, binding);
  const auto differs = [declared](const trace::ExtractDescriptor& descriptor) {
    return descriptor.view.format != 0 && descriptor.view.format != static_cast<uint32_t>(declared);
  };
  if (declared != VK_FORMAT_UNDEFINED && std::ranges::any_of(binding.descriptors, differs) &&
      declared != declared_format_at(original.program(), binding))
    throw Error(
        fmt::format("the shader gives binding {}.{} another format than its view has", binding.set, binding.binding));
}

void check_binding(const shader::Program& program, const spirv::BindingUse& use, const trace::ExtractBinding* binding) {
  if (binding == nullptr) {
    throw Error(fmt::format("the shader uses binding {}.{}, which the original does not, so nothing is stored for it",
                            use.set, use.binding));
  }
  for (const shader::Instruction* variable : used_variables(program, use.set, use.binding))
    check_variable(program, *variable, *binding);
  for (const spirv::ElementAccess& access : use.accesses) {
    if (access.index != spirv::ElementAccess::Index::constant || binding->descriptors.empty() ||
        std::ranges::count(binding->descriptors, access.value, &trace::ExtractDescriptor::element) > 0)
      continue;
    throw Error(fmt::format("the shader uses element {} of binding {}.{}, for which nothing is stored", access.value,
                            use.set, use.binding));
  }
}

/// Blocks with an explicit layout alias each other, and other variables add up.
uint64_t shared_bytes_of(const shader::Program& program) {
  uint64_t total = 0;
  for (const shader::Instruction* variable : program.variables(spv::StorageClassWorkgroup)) {
    const shader::Type& type = program.contents(*variable);
    if (!program.used.contains(variable->result) || type.bytes.index() != 0) continue;
    const uint64_t bytes = std::min<uint64_t>(std::get<0>(type.bytes), UINT32_MAX);
    total = program.module.decoration(type.id, spv::DecorationBlock) ? std::max(total, bytes) : total + bytes;
  }
  return total;
}

void check_array_lengths(const shader::Program& program) {
  for (const shader::Instruction& in : program.module.globals()) {
    if (in.op != spv::OpTypeArray || !program.used.contains(in.result)) continue;
    const shader::Constant* length = program.declarations.find_constant(in[3]);
    if (length == nullptr || length->missing == Unavailable::unsupported) continue;
    if (length->missing == Unavailable::undefined_result)
      throw Error("with these constants an array's length is undefined, as after a division by zero");
    if (length->missing == Unavailable::none && length->scalar().as_signed() <= 0)
      throw Error(fmt::format("with these constants an array has the length {}", length->scalar().as_signed()));
  }
}

}  // namespace

void fit(const Kernel& kernel, Launch& launch, bool is_original) {
  const shader::Program program = launch.program();
  const spirv::ResourceUse use = resource_use_of(program);
  if (program.local_size.index() != 0)
    throw Error(fmt::format("the shader has no local size ({})", name_of(std::get<1>(program.local_size))));
  launch.local_size = std::get<0>(program.local_size);
  if (std::ranges::count(launch.local_size, 0U) > 0) throw Error("with these constants the local size is zero");
  launch.shared_bytes = shared_bytes_of(program);
  if (!is_original) check_array_lengths(program);
  if (!is_original && use.uses_addresses && kernel.extract.addresses.empty() &&
      !resource_use_of(kernel.original.program()).uses_addresses)
    throw Error("the shader uses buffer addresses, which the original does not, so nothing is stored for them");

  std::set<uint32_t> written;
  for (const spirv::BindingUse& used : use.bindings) {
    const auto found = std::ranges::find_if(kernel.extract.bindings, [&used](const trace::ExtractBinding& binding) {
      return binding.set == used.set && binding.binding == used.binding;
    });
    const trace::ExtractBinding* binding = found != kernel.extract.bindings.end() ? &*found : nullptr;
    if (!is_original || binding == nullptr) check_binding(program, used, binding);
    if (!is_original) check_format(program, kernel.original, *binding);
    for (const trace::ExtractDescriptor& descriptor : binding->descriptors) {
      if (used.written && descriptor.region != trace::kNone) written.insert(descriptor.region);
    }
  }
  for (const trace::ExtractAddress& buffer : kernel.extract.addresses) {
    if (use.writes_addresses) written.insert(buffer.region);
  }
  launch.written_regions.assign(written.begin(), written.end());

  launch.free_set = kernel.extract.bindings.empty() ? 0 : kernel.extract.bindings.back().set + 1;
  for (const auto& [key, decoration] : program.module.decorations()) {
    if (std::get<2>(key) == spv::DecorationDescriptorSet && !decoration.operands.empty())
      launch.free_set = std::max(launch.free_set, std::min(decoration.operands[0], UINT32_MAX - 1) + 1);
  }
}

}  // namespace wr::replay
