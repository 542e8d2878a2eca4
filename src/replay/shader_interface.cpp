#include "replay/shader_interface.hpp"

#include <vulkan/vk_enum_string_helper.h>
#include <array>

#include "analysis/replay/block_layout.hpp"
#include "shader/spirv.hpp"
#include "trace/format_traits.hpp"

namespace wr::replay {

using shader::Instruction;
using shader::Program;

spirv::ResourceUse resource_use_of(const Program& program) {
  std::optional<spirv::ResourceUse> use = spirv::find_resource_use(program.module.words(), program.entry.name);
  if (!use) throw shader::Unreadable("the module has no compute entry point");
  return std::move(*use);
}

std::vector<const Instruction*> used_variables(const Program& program, uint32_t set, uint32_t binding) {
  std::vector<const Instruction*> found;
  for (const Instruction& in : program.module.globals()) {
    if (shader::is_variable(in) && program.used.contains(in.result) &&
        program.module.decoration(in.result, spv::DecorationBinding) == binding &&
        program.module.decoration(in.result, spv::DecorationDescriptorSet).value_or(0) == set)
      found.push_back(&in);
  }
  return found;
}

std::string name_of_variable(const Program& program, const Instruction& variable) {
  std::string name = program.module.name(variable.result);
  const shader::Type& block = program.block(variable);
  if (name.empty() && block.members.size() == 1) name = program.module.name(block.id, 0);
  return name.empty() ? program.module.name(block.id) : name;
}

const Instruction* image_type_of(const Program& program, const Instruction& variable) {
  const Instruction* type = &program.module.definition(program.block(variable).id);
  if (type->op == spv::OpTypeSampledImage) type = &program.module.definition((*type)[2]);
  return type->op == spv::OpTypeImage ? type : nullptr;
}

std::optional<VkDescriptorType> descriptor_type_of(const Program& program, const Instruction& variable) {
  const shader::Type& type = program.block(variable);
  if (variable[3] == spv::StorageClassStorageBuffer || program.module.decoration(type.id, spv::DecorationBufferBlock))
    return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  if (variable[3] == spv::StorageClassUniform) return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  if (type.op == spv::OpTypeSampler) return VK_DESCRIPTOR_TYPE_SAMPLER;
  const Instruction* image = image_type_of(program, variable);
  if (image == nullptr) return std::nullopt;
  const bool stores = (*image)[7] == 2;
  if ((*image)[3] == spv::DimBuffer)
    return stores ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  if (type.op == spv::OpTypeSampledImage) return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  return stores ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

VkImageViewType view_type_of(const Instruction& image_type) {
  const bool arrayed = image_type[5] != 0;
  switch (image_type[3]) {
    case spv::Dim1D: return arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    case spv::Dim3D: return VK_IMAGE_VIEW_TYPE_3D;
    case spv::DimCube: return arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    default: return arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
}

VkFormat declared_format_of(const Instruction& image_type) {
  // In the order of SPIR-V's Image Format.
  // clang-format off
  constexpr std::array kFormats{
      VK_FORMAT_UNDEFINED, VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32_SFLOAT,
      VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SNORM, VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R16G16_SFLOAT,
      VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_R16_SFLOAT, VK_FORMAT_R16G16B16A16_UNORM,
      VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_R16G16_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R16_UNORM,
      VK_FORMAT_R8_UNORM, VK_FORMAT_R16G16B16A16_SNORM, VK_FORMAT_R16G16_SNORM, VK_FORMAT_R8G8_SNORM,
      VK_FORMAT_R16_SNORM, VK_FORMAT_R8_SNORM, VK_FORMAT_R32G32B32A32_SINT, VK_FORMAT_R16G16B16A16_SINT,
      VK_FORMAT_R8G8B8A8_SINT, VK_FORMAT_R32_SINT, VK_FORMAT_R32G32_SINT, VK_FORMAT_R16G16_SINT, VK_FORMAT_R8G8_SINT,
      VK_FORMAT_R16_SINT, VK_FORMAT_R8_SINT, VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R16G16B16A16_UINT,
      VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_R32_UINT, VK_FORMAT_A2B10G10R10_UINT_PACK32, VK_FORMAT_R32G32_UINT,
      VK_FORMAT_R16G16_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R16_UINT, VK_FORMAT_R8_UINT, VK_FORMAT_R64_UINT,
      VK_FORMAT_R64_SINT};
  // clang-format on
  static_assert(kFormats.size() == spv::ImageFormatR64i + 1 && kFormats[spv::ImageFormatR32ui] == VK_FORMAT_R32_UINT);
  return image_type[8] < kFormats.size() ? kFormats[image_type[8]] : VK_FORMAT_UNDEFINED;
}

uint32_t push_bytes_of(const Program& program) {
  constexpr uint64_t kMostBytes = 65536;
  const Instruction* block = shader::push_constant_block(program);
  if (block == nullptr || !program.used.contains(block->result)) return 0;
  return static_cast<uint32_t>(std::min(analysis::BlockLayout(program, *block).least_bytes() + 3, kMostBytes) / 4 * 4);
}

VkDescriptorType plain_type(uint32_t type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    default: return static_cast<VkDescriptorType>(type);
  }
}

bool is_storage(uint32_t type) {
  return plain_type(type) == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
}

std::string describe_type(uint32_t type) {
  constexpr std::array kNames{"a sampler",        "a combined image sampler", "a sampled image",
                              "a storage image",  "a uniform texel buffer",   "a storage texel buffer",
                              "a uniform buffer", "a storage buffer"};
  const auto plain = static_cast<size_t>(plain_type(type));
  return plain < kNames.size() ? kNames[plain] : "a descriptor of another kind";
}

std::optional<analysis::ElementLayout> layout_of_format(uint32_t format) {
  return analysis::ElementLayout::of_format(string_VkFormat(static_cast<VkFormat>(format)));
}

std::array<uint32_t, 3> mip_extent_of(const trace::ExtractImage& image, const trace::ImageView& view) {
  std::array<uint32_t, 3> extent = trace::mip_extent(image.shape.extent, view.base_mip);
  if (view.type != VK_IMAGE_VIEW_TYPE_3D) extent[2] = view.layer_count;
  return extent;
}

}  // namespace wr::replay
