#include "replay/push_members.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "analysis/lint/input.hpp"
#include "analysis/nearest.hpp"
#include "replay/shader_interface.hpp"
#include "shader/push_constants.hpp"
#include "shader/spirv.hpp"

namespace wr::replay {
namespace {

void add_numbers(const shader::Program& program, const shader::Place& place, const std::string& member,
                 const std::string& name, std::vector<PushNumber>& numbers) {
  constexpr size_t kMostNumbers = 4096;
  const shader::Type& type = *place.type;
  if (!type.is_composite()) return numbers.push_back({member, name, static_cast<uint32_t>(place.offset), type.scalar});
  const uint64_t length = type.length.index() == 0 ? std::get<0>(type.length) : 0;
  for (uint32_t index = 0; index < length; ++index) {
    if (numbers.size() > kMostNumbers || index > kMostNumbers)
      throw shader::Unreadable("the push constants have too many parts", Unavailable::too_large);
    const bool is_struct = type.op == spv::OpTypeStruct;
    std::string part = is_struct ? program.module.name(type.id, index) : std::to_string(index);
    if (type.op == spv::OpTypeVector && index < 4) part = "xyzw"[index];
    if (part.empty()) part = fmt::format("_m{}", index);
    const std::string inner = name.empty() ? part : fmt::format("{}.{}", name, part);
    add_numbers(program, place.part(program, index), is_struct ? inner : member, inner, numbers);
  }
}

/// Takes `lights[1].color` for `lights.1.color`, and the block's own name before it.
bool is_named(const PushNumber& number, std::string wanted, const std::string& block) {
  std::ranges::replace(wanted, '[', '.');
  std::erase(wanted, ']');
  if (!block.empty() && wanted.starts_with(block + ".")) wanted.erase(0, block.size() + 1);
  return wanted == number.member || wanted == number.name || wanted == fmt::format("@{}", number.offset);
}

}  // namespace

std::vector<PushNumber> push_numbers_of(const shader::Program& program) {
  std::vector<PushNumber> numbers;
  if (const shader::Instruction* block = shader::push_constant_block(program))
    add_numbers(program, {&program.contents(*block)}, "", "", numbers);
  return numbers;
}

std::vector<std::string> split_values(const std::string& text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char letter : text) {
    depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    if (letter == ',' && depth == 0) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  return values;
}

std::string set_push_constants(Launch& launch, const std::vector<analysis::Setting>& settings) {
  const shader::Program program = launch.program();
  const std::vector<PushNumber> numbers = push_numbers_of(program);
  const shader::Instruction* block = shader::push_constant_block(program);
  const std::string block_name = block != nullptr ? program.module.name(block->result) : "";
  const size_t given = launch.push_constants.size();
  launch.push_constants.resize(std::max<size_t>(given, push_bytes_of(program)));
  std::vector<bool> is_set(numbers.size());
  for (const auto& [name, text] : settings) {
    auto number = std::ranges::find_if(
        numbers, [&, &wanted = name](const auto& one) { return is_named(one, wanted, block_name); });
    if (number == numbers.end()) {
      std::vector<std::string> names;
      names.reserve(numbers.size());
      for (const PushNumber& one : numbers) names.push_back(one.member);
      throw Error(fmt::format("--push: the shader has no push constant '{}'; {}", name,
                              analysis::describe_nearest(name, names)));
    }
    for (const std::string& value : split_values(text)) {
      if (number == numbers.end()) throw Error(fmt::format("--push {}: there are more values than numbers", name));
      const std::optional<uint64_t> bits = analysis::parse_bits(number->type, value);
      if (!bits) {
        throw Error(fmt::format("--push {}: the type of {} is {}, which has no value '{}'", name, number->name,
                                number->type.name(), value));
      }
      const size_t bytes = number->type.width / 8;
      if (number->offset + bytes <= launch.push_constants.size())
        std::memcpy(&launch.push_constants[number->offset], &*bits, bytes);
      is_set[static_cast<size_t>(number++ - numbers.begin())] = true;
    }
  }
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (!is_set[index] && numbers[index].offset >= given && numbers[index].offset < launch.push_constants.size())
      return numbers[index].name;
  }
  return "";
}

}  // namespace wr::replay
