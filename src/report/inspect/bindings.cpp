#include "report/inspect/bindings.hpp"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>

#include "report/inspect/resources.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"

namespace wr::report {
namespace {

using trace::Binding;
using trace::BoundSet;
using trace::Capture;
using trace::Descriptor;

/// Far above any device's maxInlineUniformBlockSize.
constexpr uint32_t kMostInlineWords = 1U << 20;
constexpr size_t kWordDigits = 8;

bool is_dynamic(uint32_t type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool is_texel_buffer(uint32_t type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

/// The field that holds a descriptor of this type.
std::string_view resource_key(uint32_t type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return "sampler";
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return "image";
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return "buffer";
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return "inline_uniform_block";
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_NV: return "acceleration_structure";
    default: return is_dynamic(type) || is_texel_buffer(type) ? "buffer" : "resource";
  }
}

/// The rows of one binding.
struct BindingRows {
  const Capture& capture;
  const BoundSet& set;
  const Binding& binding;
  const Object& variable;
  uint64_t first_dynamic_offset;
  const Emit& emit;

  Object row(uint32_t element, uint32_t type) const {
    return Object()
        .set("set", set.set)
        .set("binding", binding.binding)
        .set("element", element)
        .set("type", vulkan_name(Vulkan::descriptor_type, type))
        .merge(variable);
  }

  void emit_run(uint32_t first, uint32_t end, const Value& reason) const {
    if (first < end) emit(row(first, binding.type).set("count", end - first).set(resource_key(binding.type), reason));
  }

  void set_buffer(Object& result, uint32_t element, const Descriptor& descriptor) const {
    uint32_t dynamic_offset = 0;
    if (is_dynamic(binding.type)) {
      if (first_dynamic_offset + element >= set.dynamic_offsets.size()) {
        result.set("buffer", Unavailable::not_set);
        return;
      }
      dynamic_offset = set.dynamic_offsets[first_dynamic_offset + element];
      result.set("dynamic_offset", dynamic_offset);
    }
    result.set("buffer",
               buffer_range_of(capture, descriptor.resource, descriptor.offset, descriptor.range, dynamic_offset));
  }

  Object descriptor_row(uint32_t element, const Descriptor& descriptor) const {
    const uint32_t type = binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT ? descriptor.type : binding.type;
    const std::string_view key = resource_key(type);
    Object result = row(element, type);
    if (descriptor.missing != Unavailable::none) {
      result.set(key, descriptor.missing);
    } else if (is_texel_buffer(type) && set.descriptor_buffer) {
      // In a descriptor buffer it has no view.
      Value buffer = buffer_range_of(capture, descriptor.resource, descriptor.offset, descriptor.range);
      if (!buffer.is_null()) buffer.object().set("format", vulkan_name(Vulkan::format, descriptor.image_layout));
      result.set(key, buffer);
    } else if (is_texel_buffer(type)) {
      result.set(key, texel_buffer_of(capture, descriptor.resource));
    } else if (key == "buffer") {
      set_buffer(result, element, descriptor);
    } else if (key == "image") {
      result.set(key, image_of(capture, descriptor.resource, descriptor.image_layout));
    } else if (key == "acceleration_structure") {
      result.set(key, acceleration_structure_of(capture, descriptor.resource));
    } else {
      result.set(key, Unavailable::untracked);
    }
    const bool has_sampler = type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (has_sampler && (descriptor.missing == Unavailable::none || descriptor.sampler != 0)) {
      result.set("sampler", sampler_of(capture, descriptor.sampler));
    }
    return result;
  }

  /// A byte that was never written reads ??.
  Value inline_block() const {
    if (set.missing != Unavailable::none) return set.missing;
    if (binding.count > kMostInlineWords) return Unavailable::too_large;
    std::string hex(binding.count * kWordDigits, '?');
    capture.for_each_descriptor(set, binding, [&](uint32_t word, const Descriptor& descriptor) {
      const std::string_view bytes(reinterpret_cast<const char*>(&descriptor.offset), sizeof(uint32_t));
      if (descriptor.missing == Unavailable::none) hex.replace(word * kWordDigits, kWordDigits, hex_bytes(bytes));
      return true;
    });
    return Object().set("size", binding.count * sizeof(uint32_t)).set("hex", hex);
  }

  void emit_all(uint64_t most_elements) const {
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
      return emit(row(0, binding.type).set(resource_key(binding.type), inline_block()));
    }
    if (set.missing != Unavailable::none) return emit_run(0, binding.count, set.missing);
    uint32_t next = 0;
    uint64_t listed = 0;
    bool cut = false;
    capture.for_each_descriptor(set, binding, [&](uint32_t element, const Descriptor& descriptor) {
      cut = most_elements != 0 && listed++ == most_elements;
      if (cut) return false;
      emit_run(next, element, Unavailable::not_set);
      emit(descriptor_row(element, descriptor));
      next = element + 1;
      return true;
    });
    emit_run(next, binding.count, cut ? Value(Missing{"not_listed"}) : Value(Unavailable::not_set));
  }
};

Unavailable why_no_sets(const trace::WorkState& state) {
  return state.missing != Unavailable::none ? state.missing : state.no_sets;
}

Value place(const Value& row) {
  std::string text = format_cell(row["set"], Unit::id) + "." + format_cell(row["binding"], Unit::id);
  const double first = row["element"].number().value_or(0);
  const double count = row["count"].number().value_or(1);
  if (count > 1) return text + fmt::format("[{:.0f}..{:.0f}]", first, first + count - 1);
  return first > 0 ? text + fmt::format("[{:.0f}]", first) : text;
}

Value contents(const Value& row) {
  const Value& structure = row["acceleration_structure"];
  std::vector<std::string> parts{
      describe_buffer(row["buffer"]), describe_image(row["image"]), describe_sampler(row["sampler"]),
      format_cell(row["inline_uniform_block.hex"], Unit::text), format_cell(row["resource"], Unit::text)};
  parts.push_back(structure.is_null()
                      ? format_cell(structure, Unit::text)
                      : brief_name(structure["type"].text()) + " in " + describe_buffer(structure["buffer"]));
  std::erase(parts, "");
  return join(parts, "; ");
}

}  // namespace

bool is_unused(const Value& row) { return !row["used"].is_null() && !row["used"].is_true(); }

Value bindings_of(const Capture& capture, const trace::WorkState& state, const Reflections& stages,
                  uint64_t most_elements) {
  if (why_no_sets(state) != Unavailable::none) return why_no_sets(state);
  return Stream{[&capture, sets = state.sets, stages, most_elements](const Emit& emit) {
    for (const BoundSet& set : sets) {
      if (set.layout == 0) continue;
      uint64_t dynamic_offsets = 0;
      for (const Binding& binding : capture.blob<trace::SetLayout>(set.layout).bindings) {
        const Object variable = variable_of(stages, set.set, binding.binding);
        BindingRows{capture, set, binding, variable, dynamic_offsets, emit}.emit_all(most_elements);
        if (is_dynamic(binding.type)) dynamic_offsets += binding.count;
      }
    }
  }};
}

Value sets_of(const Capture& capture, const trace::WorkState& state) {
  if (why_no_sets(state) != Unavailable::none) return why_no_sets(state);
  return list_of(state.sets, [&](const BoundSet& set) {
    Object row = Object().set("set", set.set).set("pushed", set.pushed).set("dynamic_offsets", set.dynamic_offsets);
    row.set("contents_known", set.missing == Unavailable::none ? Value(true) : Value(set.missing));
    if (const auto& bound = set.descriptor_buffer) {
      row.set("descriptor_buffer",
              Object()
                  .set("index", bound->buffer_index)
                  .set("address", bound->address ? Value(hex_number(*bound->address)) : Value(Unavailable::not_set))
                  .set("offset", bound->offset)
                  .set("usage", vulkan_flags(Vulkan::buffer_usage, bound->usage))
                  .set("buffer", buffer_of(capture, bound->buffer)));
    }
    return row;
  });
}

Section bindings_section(Value bindings) {
  const auto name = [](const Value& row) {
    std::string text =
        format_cell(row["name"].is_null() && !row["block"].is_null() ? row["block"] : row["name"], Unit::text);
    row["aliases"].for_each([&text](const Value& alias) { text += ", " + format_cell(alias, Unit::text); });
    return is_unused(row) ? text + (text.empty() ? "" : " ") + "(unused)" : text;
  };
  const auto tone = [](const Value& row) { return is_unused(row) ? Tone::dim : Tone::plain; };
  return {.title = "Bindings",
          .columns = {{.title = "binding", .value = place},
                      {.title = "name", .value = name, .tone = tone},
                      {.title = "type", .value = [](const Value& row) { return brief_name(row["type"].text()); }},
                      {.title = "contents", .value = contents, .tone = tone}},
          .rows = std::move(bindings)};
}

Section descriptor_buffers_section(const Value& sets) {
  List rows;
  sets.for_each([&](const Value& set) {
    if (!set["descriptor_buffer"].is_null()) rows.push_back(set);
  });
  return {.title = "Descriptor buffers",
          .columns = {{"set", "set", Unit::id},
                      {"index", "descriptor_buffer.index", Unit::id},
                      {"address", "descriptor_buffer.address"},
                      {"offset", "descriptor_buffer.offset", Unit::id},
                      {.title = "in",
                       .value = [](const Value& row) { return describe_buffer(row["descriptor_buffer.buffer"]); }}},
          .rows = std::move(rows)};
}

}  // namespace wr::report
