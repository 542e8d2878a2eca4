#include "replay/kernel.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "replay/fit.hpp"
#include "shader/spirv.hpp"
#include "spirv/resource_use.hpp"

namespace wr::replay {
namespace {

using analysis::BlockLayout;
using analysis::FoundExtract;
using analysis::OutputView;

constexpr shader::ScalarType kWordType{shader::Kind::unsigned_integer, 32};

/// Of the variables that alias at a binding, one that the shader writes, or else one that it uses.
const shader::Instruction* variable_at(const shader::Program& program, const spirv::BindingUse& use) {
  if (!use.written_variables.empty()) return program.module.find(use.written_variables.front());
  const std::vector<const shader::Instruction*> used = used_variables(program, use.set, use.binding);
  return used.empty() ? nullptr : used.front();
}

void set_types(const shader::Program& program, const shader::Instruction* variable,
               const trace::ExtractDescriptor& descriptor, const trace::Extract& extract, OutputView& view) {
  if (variable != nullptr) view.name = name_of_variable(program, *variable);
  if (descriptor.image != trace::kNone) {
    view.extent = mip_extent_of(extract.images[descriptor.image], descriptor.view);
  }
  if (descriptor.view.format != 0) {
    view.texels = layout_of_format(descriptor.view.format);
  } else if (variable != nullptr && program.block(*variable).op == spv::OpTypeStruct) {
    try {
      view.block = std::make_shared<const BlockLayout>(program, *variable);
    } catch (const shader::Unreadable&) {
      view.block = nullptr;  // Its words are still compared.
    }
  }
  view.type_assumed = !view.texels && !view.block;
  if (view.type_assumed) view.block = std::make_shared<const BlockLayout>(kWordType);
}

/// The type of all that the shader stores through addresses, if that is one type.
std::optional<shader::ScalarType> type_stored_by_address(const shader::Program& program) {
  std::optional<shader::ScalarType> only;
  for (const uint32_t function : program.functions) {
    for (const shader::Instruction& in : program.module.function(function)) {
      if (in.op != spv::OpStore ||
          program.declarations.type_of(in[1]).storage_class != spv::StorageClassPhysicalStorageBuffer)
        continue;
      const shader::ScalarType type = program.declarations.type_of(in[2]).scalar;
      if (type.kind == shader::Kind::none || (only && only->name() != type.name())) return std::nullopt;
      only = type;
    }
  }
  return only;
}

std::vector<AlteredRange> find_write_only(const trace::Extract& extract, const spirv::ResourceUse& use) {
  std::vector<const trace::ExtractDescriptor*> read;
  std::vector<const trace::ExtractDescriptor*> written;
  for (const trace::ExtractBinding& binding : extract.bindings) {
    const spirv::BindingUse* own = use.find(binding.set, binding.binding);
    for (const trace::ExtractDescriptor& descriptor : binding.descriptors) {
      if (own != nullptr && descriptor.region != trace::kNone && (own->read || own->written))
        (own->read ? read : written).push_back(&descriptor);
    }
  }
  std::vector<AlteredRange> ranges;
  for (const trace::ExtractDescriptor* one : written) {
    const auto overlaps = [one](const auto& other) {
      return other.region == one->region && other.offset < one->offset + one->size &&
             one->offset < other.offset + other.size;
    };
    const auto aliases = [&](const trace::ExtractDescriptor* other) {
      return overlaps(*other) || (one->image != trace::kNone && other->image == one->image);
    };
    if (std::ranges::none_of(read, aliases) && std::ranges::none_of(extract.addresses, overlaps))
      ranges.push_back({one->region, one->offset, one->size});
  }
  return ranges;
}

/// Integers stay as they are: they may be locks, counts or indices, on which the original could hang the GPU.
void add_unchanged_outputs(Kernel& kernel) {
  for (const OutputView& view : kernel.outputs) {
    const auto part = [&view](std::string_view region) { return region.substr(view.offset, view.size); };
    const auto is_same = [&view](const AlteredRange& range) {
      return range.region == view.region && range.offset == view.offset;
    };
    if (!view.written || part(kernel.before[view.region]) != part(kernel.expected_bytes(view.region)) ||
        std::ranges::any_of(kernel.altered, is_same))
      continue;
    const std::optional<shader::ScalarType> type = view.block ? view.block->only_type() : std::nullopt;
    const bool is_real = view.texels ? view.texels->channels.front().normalized ||
                                           view.texels->channels.front().kind >= shader::Kind::real
                                     : type && type->is_float();
    if (is_real) kernel.altered.push_back({view.region, view.offset, view.size, true});
  }
}

Kernel load_kernel(const trace::Capture& capture, FoundExtract found) {
  if (!found.extract.problems.empty()) throw Error(analysis::why_not_replayable(found));
  const trace::Stage& stage = found.pipeline.stages.front();
  const Measured<std::string> spirv = capture.shader(stage);
  if (spirv.index() != 0) {
    throw Error(fmt::format("{} can't be replayed, since the capture lacks its shader ({})", found.pipeline.name(),
                            name_of(std::get<1>(spirv))));
  }
  const trace::Extract& extract = found.extract;
  Kernel kernel{.facts = {capture.path(), found.pipeline.name(), extract.work, found.pattern, extract.indirect,
                          found.device, analysis::time_in_program(capture, extract)},
                .extract = extract,
                .original = {std::get<0>(spirv), stage, extract.groups, extract.push_constants}};
  for (const trace::ExtractRegion& region : extract.regions) {
    const auto bytes = [&](uint64_t content) {
      return capture.dump_bytes({.work = extract.work, .size = region.size, .content = content});
    };
    kernel.before.push_back(bytes(region.before));
    kernel.after.push_back(region.after == region.before ? "" : bytes(region.after));
  }
  kernel.describe_outputs();
  add_unchanged_outputs(kernel);
  kernel.expected = kernel.outputs;
  return kernel;
}

std::string list_extracts(const std::vector<FoundExtract>& found) {
  std::string text;
  for (size_t index = 0; index < found.size(); ++index)
    text += fmt::format("{}{} ({})", index == 0 ? "" : ", ", index, found[index].pipeline.name());
  return text;
}

}  // namespace

void AlteredRange::alter(std::string_view before, char* to) const {
  constexpr char kSmallFloatByte = 0x3c;  // At every width.
  for (uint64_t at = offset; at < offset + size; ++at)
    to[at] = is_read ? kSmallFloatByte : static_cast<char>(~before[at]);
}

void Kernel::describe_outputs() {
  const shader::Program program = original.program();
  const spirv::ResourceUse use = resource_use_of(program);
  for (const trace::ExtractBinding& binding : extract.bindings) {
    const spirv::BindingUse* own = use.find(binding.set, binding.binding);
    const shader::Instruction* variable = own != nullptr ? variable_at(program, *own) : nullptr;
    for (const trace::ExtractDescriptor& descriptor : binding.descriptors) {
      if (descriptor.region == trace::kNone || !is_storage(descriptor.type)) continue;
      OutputView& view =
          outputs.emplace_back(OutputView{binding.set, binding.binding, descriptor.element, "", descriptor.region,
                                          descriptor.offset, descriptor.size, own != nullptr && own->written});
      set_types(program, variable, descriptor, extract, view);
    }
  }
  const std::optional<shader::ScalarType> stored = type_stored_by_address(program);
  for (uint32_t index = 0; index < extract.addresses.size(); ++index) {
    const trace::ExtractAddress& buffer = extract.addresses[index];
    outputs.push_back({trace::Dump::kByAddress, index, 0, "", buffer.region, buffer.offset, buffer.size,
                       use.writes_addresses, !stored, std::make_shared<const BlockLayout>(stored.value_or(kWordType))});
  }
  // Bytes that several views share are shown in the type that they were stored as.
  std::ranges::stable_sort(outputs, {}, [](const OutputView& view) { return !view.written; });
  altered = find_write_only(extract, use);
  // A layout need not cover the members that a shader declares and never reads.
  original.push_constants.resize(std::max<size_t>(original.push_constants.size(), push_bytes_of(program)));
  fit(*this, original, true);
}

std::vector<Kernel> load_kernels(const std::string& path, const std::vector<std::string>& choices, bool only_one) {
  const trace::Capture capture(path);
  std::vector<FoundExtract> found = analysis::find_extracts(capture);
  if (found.empty() && !capture.complete() && !capture.settings().extract.empty())
    throw Error(fmt::format("{} was cut short before any extract: capture again", path));
  if (found.empty()) {
    throw Error(fmt::format("{} holds no extract{}", path,
                            capture.settings().extract.empty() ? ": capture with wr-capture --extract PATTERN"
                                                               : ": --extract matched no finished dispatch"));
  }
  std::vector<size_t> chosen;
  for (size_t index = 0; index < found.size(); ++index) {
    const auto names_it = [&](const std::string& choice) {
      const auto is_its_pattern = [&](const FoundExtract& other) { return other.pattern == choice; };
      if (std::ranges::any_of(found, is_its_pattern)) return is_its_pattern(found[index]);
      return choice == std::to_string(index) || trace::matches_pipeline(choice, found[index].pipeline);
    };
    if (choices.empty() || std::ranges::any_of(choices, names_it)) chosen.push_back(index);
  }
  if (chosen.empty() || (only_one && chosen.size() > 1))
    throw Error(fmt::format("name one of the extracts of {} with --extract: {}", path, list_extracts(found)));
  std::vector<Kernel> kernels;
  kernels.reserve(chosen.size());
  for (const size_t index : chosen) kernels.push_back(load_kernel(capture, std::move(found[index])));
  for (Kernel& kernel : kernels) kernel.facts.is_one_of_several = found.size() > 1;
  return kernels;
}

}  // namespace wr::replay
