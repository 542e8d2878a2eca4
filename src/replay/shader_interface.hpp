#pragma once

// What a compute shader asks of its bindings, in Vulkan's terms.

#include <vulkan/vulkan_core.h>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dump.hpp"
#include "shader/program.hpp"
#include "spirv/resource_use.hpp"
#include "trace/extract.hpp"

namespace wr::replay {

spirv::ResourceUse resource_use_of(const shader::Program& program);
std::vector<const shader::Instruction*> used_variables(const shader::Program& program, uint32_t set, uint32_t binding);
/// The variable's, or for a nameless block that of its only member or else its own.
std::string name_of_variable(const shader::Program& program, const shader::Instruction& variable);
/// Nothing for a type that no extract holds.
std::optional<VkDescriptorType> descriptor_type_of(const shader::Program& program, const shader::Instruction& variable);
/// Its OpTypeImage, or null.
const shader::Instruction* image_type_of(const shader::Program& program, const shader::Instruction& variable);
VkImageViewType view_type_of(const shader::Instruction& image_type);
/// VK_FORMAT_UNDEFINED if the shader does not say.
VkFormat declared_format_of(const shader::Instruction& image_type);
/// Up to the end of the push constant block, or 0 without one.
uint32_t push_bytes_of(const shader::Program& program);

/// A replay binds dynamic buffers and inline blocks as plain buffers, which a shader can't tell apart.
VkDescriptorType plain_type(uint32_t type);
bool is_storage(uint32_t type);
/// As in "a storage buffer".
std::string describe_type(uint32_t type);

std::optional<analysis::ElementLayout> layout_of_format(uint32_t format);
/// Of a view's first level, with layers counted as depth.
std::array<uint32_t, 3> mip_extent_of(const trace::ExtractImage& image, const trace::ImageView& view);

}  // namespace wr::replay
