#include "replay/new_kernel.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <filesystem>

#include "analysis/nearest.hpp"
#include "compile/glslang.hpp"
#include "replay/array_file.hpp"
#include "replay/push_members.hpp"
#include "replay/shader_interface.hpp"
#include "shader/costs.hpp"
#include "shader/spirv.hpp"
#include "trace/format_traits.hpp"
#include "trace/limits.hpp"

namespace wr::replay {
namespace {

using analysis::Setting;
using shader::Kind;
using shader::ScalarType;

constexpr std::string_view kZeros = "zeros:";

/// Reads `4096`, or `640x480`.
std::vector<size_t> parse_sizes(const Setting& input) {
  std::vector<size_t> sizes;
  double total = 1;
  const char* const end = input.value.data() + input.value.size();
  for (const char* next = input.value.data() + kZeros.size() - 1; next != end;) {
    const auto parsed = std::from_chars(next + 1, end, sizes.emplace_back());
    total *= static_cast<double>(sizes.back());
    next = parsed.ptr;
    if (parsed.ec != std::errc{} || (next != end && *next != 'x') || total < 1 || total > trace::kMaxDumpBytes) {
      throw Error(
          fmt::format("{}: '{}' is no size: write zeros:BYTES for a buffer, up to 4 GiB, or zeros:WIDTHxHEIGHT "
                      "for an image",
                      input.name, input.value));
    }
  }
  return sizes;
}

/// NumPy's default types are 64 bits wide, which a shader would silently read as twice as many wrong numbers.
/// `wanted` is empty if the shader's types are not known.
void check_type(const Setting& input, const Array& array, const std::vector<ScalarType>& wanted) {
  if (!array.type || wanted.empty()) return;
  const ScalarType given = *array.type;
  const bool fits = std::ranges::any_of(wanted, [given](const ScalarType& type) {
    // Shaders unpack bytes and halves from integers, and NumPy holds the floats that it lacks in integers.
    const bool may_be_packed = given.is_float() ? given.width == 16 && type.width > 16
                                                : given.width == 8 && given.kind == Kind::unsigned_integer;
    if (may_be_packed && !type.is_float()) return true;
    return given.width == type.width && (given.is_float() == type.is_float() || type.kind > Kind::real);
  });
  if (fits) return;
  throw Error(fmt::format("{} holds {}, and the shader has {} at {}: convert it, or give its bytes as a raw file",
                          input.value, given.name(), wanted.front().name(), input.name));
}

/// An array of vec3 leaves a gap after each element, which the rows of an array of shape (N, 3) lack.
void check_stride(const Setting& input, const Array& array, const analysis::BlockLayout& layout) {
  if (!array.type || array.shape.empty() || array.shape.front() < 2) return;
  const auto [filled, stride] = layout.last_element_bytes();
  const uint64_t number_bytes = array.type->width / 8;
  const uint64_t row_bytes = array.bytes.size() / array.shape.front();
  // A flat array that fills a block of a fixed size has been padded by hand.
  const bool lacks_gaps = array.shape.size() == 1
                              ? filled == number_bytes && layout.least_bytes() < stride
                              : filled == array.shape.back() * number_bytes ||
                                    (row_bytes % std::max<uint64_t>(stride, 1) != 0 && row_bytes <= filled);
  if (filled == stride || !lacks_gaps) return;
  throw Error(
      fmt::format("{} has rows of {} bytes, and the elements at {} lie {} bytes apart: pad each row to {} numbers",
                  input.value, std::min(filled, row_bytes), input.name, stride, stride / number_bytes));
}

std::vector<ScalarType> number_types_of(const analysis::ElementLayout& layout) {
  const analysis::Channel& first = layout.channels.front();
  if (first.bits % 8 != 0 || first.offset != 0) return {};
  return {ScalarType{first.kind, static_cast<uint8_t>(first.bits)}};
}

/// Empty if the shader also moves whole structures that way.
std::vector<ScalarType> types_moved_by_address(const shader::Program& program) {
  std::vector<ScalarType> types;
  for (const shader::Instruction& in : program.module.instructions()) {
    const bool is_store = in.op == spv::OpStore || in.op == spv::OpAtomicStore;
    if (!is_store && in.op != spv::OpLoad && in.op != spv::OpAtomicLoad && !shader::is_atomic_update(in.op)) continue;
    const shader::Type& pointer = program.declarations.type_of(in[is_store ? 1 : 3]);
    if (pointer.storage_class != spv::StorageClassPhysicalStorageBuffer) continue;
    if (types.emplace_back(program.declarations.type(pointer.element).scalar).kind == Kind::none) return {};
  }
  return types;
}

bool is_hlsl_with_registers(const std::string& path) {
  return compile::lower_extension(path) == ".hlsl" &&
         compile::read_source(path).value_or("").find("vk::binding") == std::string::npos;
}

class KernelBuilder {
 public:
  explicit KernelBuilder(Kernel& kernel) : kernel_(kernel), program_(kernel.original.program()) {
    for (const spirv::BindingUse& use : use_.bindings) {
      const std::vector<const shader::Instruction*> variables = used_variables(program_, use.set, use.binding);
      const auto type = variables.empty() ? std::nullopt : descriptor_type_of(program_, *variables.front());
      if (!type)
        throw Error(fmt::format("--new can't supply binding {}.{}, which is no buffer or image", use.set, use.binding));
      if (variables.size() > 1 && is_hlsl_with_registers(kernel.facts.path)) {
        throw Error(
            fmt::format("{} and {} are both at binding {}.{}, since Vulkan tells no register classes apart: number "
                        "them differently, "
                        "or give them [[vk::binding(N)]]",
                        name_of_variable(program_, *variables[0]), name_of_variable(program_, *variables[1]), use.set,
                        use.binding));
      }
      variables_.push_back(variables.front());
      kernel.extract.bindings.push_back({use.set, use.binding, static_cast<uint32_t>(*type), 1});
      if (type == VK_DESCRIPTOR_TYPE_SAMPLER)
        kernel.extract.bindings.back().descriptors.push_back(
            {.type = VK_DESCRIPTOR_TYPE_SAMPLER, .sampler = sampler(true)});
    }
  }

  void add(const Setting& input, bool is_image, std::vector<Setting>& pushed) {
    const auto [index, element] = find(input.name);
    if (index == variables_.size()) return add_addressed(input, pushed);
    trace::ExtractBinding& binding = kernel_.extract.bindings[index];
    const shader::Instruction* image = image_type_of(program_, *variables_[index]);
    if (is_image != (image != nullptr && (*image)[3] != spv::DimBuffer) || binding.type == VK_DESCRIPTOR_TYPE_SAMPLER) {
      throw Error(fmt::format("{} is {}, so {} does not suit it", input.name, describe_type(binding.type),
                              is_image ? "--image" : "--buffer"));
    }
    if (std::ranges::count(binding.descriptors, element, &trace::ExtractDescriptor::element) > 0)
      throw Error(fmt::format("{} is given twice", input.name));
    trace::ExtractDescriptor descriptor{element, binding.type, static_cast<uint32_t>(kernel_.before.size())};
    Array array = is_image ? make_image(input, *image, descriptor) : make_buffer(input, *variables_[index], descriptor);
    descriptor.size = array.bytes.size();
    add_region(input, std::move(array), descriptor.image, descriptor.view.layer_count);
    binding.descriptors.push_back(descriptor);
    binding.count = std::max(binding.count, element + 1);
  }

  void check_complete() {
    for (size_t index = 0; index < variables_.size(); ++index) {
      trace::ExtractBinding& binding = kernel_.extract.bindings[index];
      const shader::Type& held = program_.contents(*variables_[index]);
      if (held.is_array() && held.length.index() == 0)
        binding.count =
            static_cast<uint32_t>(std::clamp<uint64_t>(std::get<0>(held.length), binding.count, kMostElements));
      for (const spirv::ElementAccess& access : use_.bindings[index].accesses) {
        const bool is_fixed = access.index == spirv::ElementAccess::Index::constant;
        const uint32_t first = is_fixed && held.is_array() ? access.value : 0;
        const bool needs_all = !is_fixed && access.index == spirv::ElementAccess::Index::computed;
        if (!binding.descriptors.empty() && !needs_all && (!is_fixed || has_element(binding, first))) continue;
        for (uint32_t element = first; element < (needs_all ? binding.count : first + 1); ++element) {
          if (has_element(binding, element)) continue;
          const std::string slot = analysis::OutputView{binding.set, binding.binding, element}.slot();
          throw Error(fmt::format("the shader uses {} ({}, {}): give it with --{} {}=FILE", slot,
                                  name_of_variable(program_, *variables_[index]), describe_type(binding.type),
                                  binding.type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? "image" : "buffer", slot));
        }
      }
    }
  }

  void expect(const Setting& input) {
    const auto [index, element] = find(input.name);
    const auto region = regions_.find(index == variables_.size() ? input.name : fmt::format("{}#{}", index, element));
    const auto view = std::ranges::find(kernel_.outputs, region == regions_.end() ? trace::kNone : region->second,
                                        &analysis::OutputView::region);
    if (view == kernel_.outputs.end()) throw Error(fmt::format("--expect: the shader can't write {}", input.name));
    if (std::ranges::count(kernel_.expected, view->region, &analysis::OutputView::region) > 0)
      throw Error(fmt::format("--expect: {} is given twice", input.name));
    Array array = buffer_contents(input);
    if (input.value.starts_with(kZeros) && view->extent[0] != 0)
      array.bytes.resize(array.bytes.size() * view->texels.value().bytes);
    if (!view->type_assumed)
      check_type(input, array, view->texels ? number_types_of(*view->texels) : view->block->types());
    if (array.bytes.size() != view->size) {
      throw Error(fmt::format("--expect: {} holds {} bytes, and {} has {}", input.value, array.bytes.size(), input.name,
                              view->size));
    }
    kernel_.after[view->region] = std::move(array.bytes);
    kernel_.expected.push_back(*view);
  }

 private:
  static constexpr uint32_t kMostElements = 4096;

  static bool has_element(const trace::ExtractBinding& binding, uint32_t element) {
    return std::ranges::count(binding.descriptors, element, &trace::ExtractDescriptor::element) > 0;
  }

  static trace::ExtractSampler sampler(bool linear) {
    constexpr uint32_t kClamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    const uint32_t filter = linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    return {{filter, filter, VK_SAMPLER_MIPMAP_MODE_NEAREST, {kClamp, kClamp, kClamp}}};
  }

  /// The binding's place and the element. The place is past the end for a push constant that can hold an address.
  std::pair<size_t, uint32_t> find(const std::string& wanted) const {
    std::vector<std::string> names;
    for (size_t index = 0; index < variables_.size(); ++index) {
      const trace::ExtractBinding& binding = kernel_.extract.bindings[index];
      std::vector own{fmt::format("{}.{}", binding.set, binding.binding)};
      for (const shader::Instruction* variable : used_variables(program_, binding.set, binding.binding))
        own.push_back(name_of_variable(program_, *variable));
      for (const std::string& name : own) {
        if (wanted == name) return {index, 0};
        const auto element = wanted.starts_with(name + ".") ? number_of(wanted.substr(name.size() + 1)) : std::nullopt;
        if (element && *element >= 0 && *element < kMostElements && program_.contents(*variables_[index]).is_array())
          return {index, static_cast<uint32_t>(*element)};
        names.push_back(name);
      }
    }
    for (const PushNumber& number : push_numbers_of(program_)) {
      if (number.type.width != 64 || number.type.is_float()) continue;
      if (number.name == wanted) return {variables_.size(), 0};
      names.push_back(number.name);
    }
    throw Error(fmt::format("the shader uses no binding '{}'; {}", wanted, analysis::describe_nearest(wanted, names)));
  }

  void add_region(const Setting& input, Array array, uint32_t image, uint32_t layers) {
    const auto region = static_cast<uint32_t>(kernel_.before.size());
    const auto [index, element] = find(input.name);
    regions_[index == variables_.size() ? input.name : fmt::format("{}#{}", index, element)] = region;
    kernel_.extract.regions.push_back({.size = array.bytes.size(), .image = image, .layers = layers});
    if (array.type) kernel_.shapes[region] = array.shape;
    kernel_.before.push_back(std::move(array.bytes));
    kernel_.after.emplace_back();
  }

  static Array buffer_contents(const Setting& input) {
    if (!input.value.starts_with(kZeros)) return read_array(input.value);
    size_t bytes = 1;
    for (const size_t factor : parse_sizes(input)) bytes *= factor;
    return {std::string(bytes, '\0')};
  }

  /// Its address is a stand-in, which the replay changes to the device's as it does a program's.
  void add_addressed(const Setting& input, std::vector<Setting>& pushed) {
    const uint64_t address = 0x5752'0000'0000'0000 + (uint64_t{kernel_.extract.addresses.size()} << 40);
    Array array = buffer_contents(input);
    check_type(input, array, types_moved_by_address(program_));
    kernel_.extract.addresses.push_back({address, array.bytes.size(), static_cast<uint32_t>(kernel_.before.size())});
    add_region(input, std::move(array), trace::kNone, 0);
    pushed.push_back({input.name, std::to_string(address)});
  }

  Array make_buffer(const Setting& input, const shader::Instruction& variable,
                    trace::ExtractDescriptor& descriptor) const {
    Array array = buffer_contents(input);
    if (const shader::Instruction* texels = image_type_of(program_, variable)) {
      descriptor.view.format = format_for(input, *texels, array.type, array.shape.size() == 2 ? array.shape[1] : 1);
      if (array.bytes.size() % trace::texel_bytes(descriptor.view.format) != 0)
        throw Error(fmt::format("{} holds no whole number of the texels of {}", input.value, input.name));
      return array;
    }
    const analysis::BlockLayout layout(program_, variable);
    check_type(input, array, layout.types());
    check_stride(input, array, layout);
    if (array.bytes.size() < layout.least_bytes()) {
      throw Error(fmt::format("{} holds {} bytes, and the shader's block at {} has {}", input.value, array.bytes.size(),
                              input.name, layout.least_bytes()));
    }
    return array;
  }

  /// The shader's own, or else the plain one that has the array's channels and reads as the shader's type.
  uint32_t format_for(const Setting& input, const shader::Instruction& image, std::optional<ScalarType> type,
                      size_t channels) const {
    if (const VkFormat declared = declared_format_of(image); declared != VK_FORMAT_UNDEFINED) {
      check_type(input, {"", type}, number_types_of(layout_of_format(declared).value()));
      return declared;
    }
    const ScalarType read_as = program_.declarations.type(image[2]).scalar;
    const ScalarType stored = type.value_or(read_as);
    for (uint32_t format = VK_FORMAT_R8_UNORM; format <= VK_FORMAT_R32G32B32A32_SFLOAT; ++format) {
      const std::optional<analysis::ElementLayout> layout = layout_of_format(format);
      if (!layout || layout->channels.size() != channels || layout->name.find("SCALED") != std::string::npos) continue;
      const analysis::Channel& first = layout->channels.front();
      if (first.name == 'R' && first.bits == stored.width && first.kind == stored.kind &&
          (first.normalized || stored.is_float()) == read_as.is_float())
        return format;
    }
    throw Error(fmt::format("no format has {} channels of {} that {} can read", channels, stored.name(), input.name));
  }

  Array make_image(const Setting& input, const shader::Instruction& image, trace::ExtractDescriptor& descriptor) {
    const bool is_zeros = input.value.starts_with(kZeros);
    Array array = is_zeros ? Array{.shape = parse_sizes(input)} : read_array(input.value);
    std::vector<size_t> sides = array.shape;
    const bool is_arrayed = image[5] != 0;
    const size_t dimensions = image[3] <= spv::Dim3D ? image[3] + 1 : 0;
    const size_t rank = dimensions + (is_arrayed ? 1 : 0);
    size_t channels = is_zeros ? 4 : 1;
    if (!is_zeros && sides.size() == rank + 1) channels = sides.back(), sides.pop_back();
    if (!is_zeros) std::ranges::reverse(sides);
    if (dimensions == 0 || image[6] != 0)
      throw Error(fmt::format("--image can't supply {}, a cube or multisampled image", input.name));
    if (sides.size() != rank) {
      throw Error(
          fmt::format("{} has {} dimensions: give a .npy file with that many axes and perhaps one for channels, "
                      "or as many sizes after zeros:",
                      input.name, rank));
    }
    trace::Image shape{
        static_cast<uint32_t>(dimensions - 1), format_for(input, image, array.type, channels), {1, 1, 1}};
    for (size_t axis = 0; axis < rank; ++axis)
      (axis < dimensions ? shape.extent[axis] : shape.array_layers) = static_cast<uint32_t>(sides[axis]);
    const uint64_t bytes = trace::packed_bytes(shape.format, shape.extent) * shape.array_layers;
    if (is_zeros && bytes <= trace::kMaxDumpBytes) array.bytes.resize(bytes);
    if (array.bytes.size() != bytes)
      throw Error(fmt::format("{} holds {} bytes, and the format of {} calls for {}", input.value, array.bytes.size(),
                              input.name, bytes));
    descriptor.image = static_cast<uint32_t>(kernel_.extract.images.size());
    descriptor.view = {static_cast<uint32_t>(view_type_of(image)),
                       shape.format,
                       VK_IMAGE_ASPECT_COLOR_BIT,
                       0,
                       1,
                       0,
                       shape.array_layers};
    if (descriptor.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
      descriptor.sampler = sampler(program_.declarations.type(image[2]).scalar.is_float());
    kernel_.extract.images.push_back({shape, VK_IMAGE_ASPECT_COLOR_BIT});
    return array;
  }

  Kernel& kernel_;
  shader::Program program_;
  spirv::ResourceUse use_ = resource_use_of(program_);
  std::vector<const shader::Instruction*> variables_;  // One for each binding.
  std::map<std::string, uint32_t> regions_;
};

}  // namespace

Kernel make_kernel(const std::string& path, const compile::Result& compiled, const NewInputs& inputs,
                   Changes settings) {
  Kernel kernel{.facts = {path, std::filesystem::path(path).filename()}};
  set_shader(kernel.original, compiled, settings.compile.entry_point);
  // Constants come first, since they may set the length of a block's array.
  Launch constants_only = kernel.original;
  constants_only.push_constants.resize(push_bytes_of(constants_only.program()));
  apply_changes(constants_only, constants_only, {.constants = settings.constants});
  kernel.original.stage = constants_only.stage;

  KernelBuilder builder(kernel);
  for (const Setting& buffer : inputs.buffers) builder.add(buffer, false, settings.pushed);
  for (const Setting& image : inputs.images) builder.add(image, true, settings.pushed);
  builder.check_complete();
  apply_changes(kernel.original, kernel.original, settings);
  kernel.describe_outputs();
  for (const Setting& expected : inputs.expected) builder.expect(expected);
  return kernel;
}

}  // namespace wr::replay
