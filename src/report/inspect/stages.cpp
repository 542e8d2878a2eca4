#include "report/inspect/stages.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "report/vulkan_names.hpp"

namespace wr::report {
namespace {

using shader::Literal;
using shader::PushConstantMember;

Value nested(std::span<const Literal> values, std::span<const uint32_t> shape) {
  if (shape.empty()) return values.empty() ? Value(Unavailable::undefined_result) : literal_value(values.front());
  List items;
  const size_t stride = shape.front() == 0 ? 0 : values.size() / shape.front();
  for (size_t at = 0; stride > 0 && at + stride <= values.size(); at += stride) {
    items.push_back(nested(values.subspan(at, stride), shape.subspan(1)));
  }
  return items;
}

List specialization_of(const trace::Stage& stage, const shader::Reflection& reflection) {
  if (reflection.missing != Unavailable::none) {
    return list_of(stage.specialization, [&](const trace::SpecializationValue& given) {
      Object constant = Object().set("id", given.id);
      for (const char* key : {"name", "type", "value"}) constant.set(key, reflection.missing);
      return constant.set("overridden", true).set("hex", hex_bytes(given.bytes));
    });
  }
  return list_of(reflection.constants, [](const shader::SpecializationConstant& constant) {
    const auto* value = std::get_if<Literal>(&constant.value);
    return Object()
        .set("id", constant.id)
        .set("name", name_or_unnamed(constant.name))
        .set("type", constant.type)
        .set("value", value != nullptr ? literal_value(*value) : Value(std::get<Unavailable>(constant.value)))
        .set("overridden", constant.overridden);
  });
}

Value members_of(const trace::WorkState& state, const Reflections& stages) {
  std::map<std::tuple<uint32_t, std::string, std::string>, Value> members;
  for (const shader::Reflection& stage : stages) {
    const Measured<std::vector<PushConstantMember>> decoded = stage.push_constants(state);
    if (const auto* reason = std::get_if<Unavailable>(&decoded)) return *reason;
    for (const PushConstantMember& member : std::get<0>(decoded)) {
      const auto* values = std::get_if<std::vector<Literal>>(&member.values);
      members[{member.offset, member.name, member.type}] =
          Object()
              .set("name", member.name)
              .set("offset", member.offset)
              .set("type", member.type)
              .set("value",
                   values != nullptr ? nested(*values, member.shape) : Value(std::get<Unavailable>(member.values)));
    }
  }
  return list_of(members, [](const auto& entry) { return entry.second; });
}

/// An unknown byte reads ??, and those at the end are left out.
Value known_hex(const trace::WorkState& state) {
  constexpr size_t kWordDigits = 8;
  std::string hex = hex_bytes(state.push_constants);
  for (const size_t word : state.unknown_words) {
    for (size_t digit = word * kWordDigits; digit < std::min(hex.size(), (word + 1) * kWordDigits); ++digit)
      hex[digit] = '?';
  }
  hex.erase(hex.find_last_not_of('?') + 1);
  return hex.empty() && !state.push_constants.empty() ? Value(Unavailable::not_set) : Value(hex);
}

}  // namespace

Object stage_identity(const trace::Stage& stage) {
  return Object()
      .set("stage", vulkan_name(Vulkan::stage, stage.stage))
      .set("shader", stage.shader.hex())
      .set("entry_point", stage.entry_point);
}

Object stage_detail(const trace::Stage& stage, const shader::Reflection& reflection) {
  Object detail = stage_identity(stage);
  const bool readable = reflection.missing == Unavailable::none;
  detail.set("reflected", readable ? Value(true) : Value(reflection.missing));
  if (!reflection.problem.empty()) detail.set("reflection_problem", reflection.problem);
  if (stage.required_subgroup_size != 0) detail.set("required_subgroup_size", stage.required_subgroup_size);
  const bool known = readable || !stage.specialization.empty();
  return detail.set("specialization", known ? Value(specialization_of(stage, reflection)) : Value(reflection.missing));
}

Value push_constants_of(const trace::WorkState& state, const Reflections& stages) {
  if (state.missing != Unavailable::none) return state.missing;
  if (state.no_push_constants != Unavailable::none) return state.no_push_constants;
  return Object()
      .set("size", state.push_constants.size())
      .set("hex", known_hex(state))
      .set("members", stages.empty() ? Value(Unavailable::untracked) : members_of(state, stages));
}

Object variable_of(const Reflections& stages, uint32_t set, uint32_t binding) {
  Unavailable unread = stages.empty() ? Unavailable::untracked : Unavailable::none;
  const shader::BindingVariable* best = nullptr;
  std::set<std::string> aliases;
  for (const shader::Reflection& stage : stages) {
    if (stage.missing != Unavailable::none) unread = stage.missing;
    for (const shader::BindingVariable* variable : stage.variables_at(set, binding)) {
      if (best == nullptr || (variable->used && !best->used)) best = variable;
      if (variable->used && !variable->name.empty()) aliases.insert(variable->name);
    }
  }
  const bool used = best != nullptr && best->used;
  Object result;
  result.set("name", best != nullptr               ? name_or_unnamed(best->name)
                     : unread != Unavailable::none ? Value(unread)
                                                   : Value(Unavailable::not_applicable));
  if (best != nullptr && !best->block.empty()) result.set("block", best->block);
  if (best != nullptr) aliases.erase(best->name);
  if (!aliases.empty()) result.set("aliases", std::vector(aliases.begin(), aliases.end()));
  return result.set("used", used || unread == Unavailable::none ? Value(used) : Value(unread));
}

Value literal_value(const Literal& literal) {
  return std::visit([](const auto& held) { return Value(held); }, literal);
}

std::string hex_bytes(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

}  // namespace wr::report
