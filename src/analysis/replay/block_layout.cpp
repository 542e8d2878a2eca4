#include "analysis/replay/block_layout.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "shader/spirv.hpp"

namespace wr::analysis {
namespace {

constexpr size_t kMostLayoutNodes = 65536;
constexpr uint64_t kEndless = UINT64_MAX;

}  // namespace

BlockLayout::BlockLayout(const shader::Program& program, const shader::Instruction& variable)
    : name_(program.module.name(variable.result)) {
  least_bytes_ = end_of(add(program, {&program.block(variable)}, 0));
}

BlockLayout::BlockLayout(shader::ScalarType type) : nodes_{{type}} { add_array(0, type.width / 8, kEndless); }

size_t BlockLayout::add_array(size_t element, uint64_t stride, uint64_t length) {
  nodes_.push_back({.element = element, .stride = std::max<uint64_t>(stride, 1), .length = length});
  return nodes_.size() - 1;
}

size_t BlockLayout::add(const shader::Program& program, const shader::Place& place, uint32_t depth) {
  if (nodes_.size() > kMostLayoutNodes || depth > shader::kMaxTypeDepth)
    throw shader::Unreadable("a block has too many parts", Unavailable::too_large);
  const shader::Type& type = *place.type;
  const auto length_of = [](const shader::Type& whole) {
    return whole.length.index() == 0 ? std::get<0>(whole.length) : kEndless;
  };
  if (type.op == spv::OpTypeStruct) {
    std::vector<Member> members;
    for (uint32_t index = 0; index < type.members.size(); ++index) {
      const shader::Place part = shader::Place{&type}.part(program, index);
      const std::string name = program.module.name(type.id, index);
      members.push_back({part.offset, add(program, part, depth + 1), name.empty() ? fmt::format("_m{}", index) : name});
    }
    std::ranges::stable_sort(members, {}, &Member::offset);
    nodes_.push_back({.members = std::move(members)});
    return nodes_.size() - 1;
  }
  if (type.is_array()) {
    shader::Place element = place;
    element.type = &program.declarations.type(type.element);
    return add_array(add(program, element, depth + 1),
                     program.module.decoration(type.id, spv::DecorationArrayStride).value_or(0), length_of(type));
  }
  nodes_.push_back({type.scalar});
  const size_t scalar = nodes_.size() - 1;
  const uint64_t bytes = type.scalar.width / 8;
  if (type.op == spv::OpTypeVector) return add_array(scalar, bytes, length_of(type));
  if (type.op != spv::OpTypeMatrix) return scalar;
  const uint64_t columns = length_of(type);
  const uint64_t rows = length_of(program.declarations.type(type.element));
  const size_t matrix = add_array(add_array(scalar, bytes, place.row_major ? columns : rows), place.matrix_stride,
                                  place.row_major ? rows : columns);
  nodes_[matrix].is_transposed = place.row_major;
  return matrix;
}

uint64_t BlockLayout::end_of(size_t node) const {
  const Node& part = nodes_[node];
  if (!part.members.empty()) return part.members.back().offset + end_of(part.members.back().node);
  if (part.stride == 0) return part.scalar.width / 8;
  return part.length == kEndless || part.length == 0 ? 0 : (part.length - 1) * part.stride + end_of(part.element);
}

BlockLayout::Element BlockLayout::descend(uint64_t offset, Name* name) const {
  const Element padding{offset, {shader::Kind::unsigned_integer, 8}};
  uint64_t rest = offset;
  bool has_index = false;
  std::string row;
  for (const Node* node = &nodes_.back();;) {
    if (node->stride != 0) {
      const uint64_t index = rest / node->stride;
      if (index >= node->length) return padding;
      if (name != nullptr && !std::exchange(has_index, true)) name->index = index;
      if (name != nullptr) (node->is_transposed ? row : name->path) += fmt::format("[{}]", index);
      rest %= node->stride;
      node = &nodes_[node->element];
    } else if (!node->members.empty()) {
      const auto after = std::ranges::upper_bound(node->members, rest, {}, &Member::offset);
      if (after == node->members.begin()) return padding;
      const Member& member = *(after - 1);
      if (name != nullptr) name->path += (name->path.empty() ? "" : ".") + member.name;
      rest -= member.offset;
      node = &nodes_[member.node];
    } else {
      if (name != nullptr) name->path += row;
      return rest < node->scalar.width / 8U ? Element{offset - rest, node->scalar} : padding;
    }
  }
}

BlockLayout::Name BlockLayout::name(uint64_t offset) const {
  Name found{name_};
  descend(offset, &found);
  return found;
}

std::vector<shader::ScalarType> BlockLayout::types() const {
  std::vector<shader::ScalarType> all;
  for (const Node& node : nodes_) {
    if (node.scalar.kind != shader::Kind::none) all.push_back(node.scalar);
  }
  return all;
}

std::pair<uint64_t, uint64_t> BlockLayout::last_element_bytes() const {
  const Node* node = &nodes_.back();
  while (!node->members.empty()) node = &nodes_[node->members.back().node];
  return {node->stride == 0 ? 0 : end_of(node->element), node->stride};
}

std::optional<shader::ScalarType> BlockLayout::only_type() const {
  std::optional<shader::ScalarType> only;
  for (const shader::ScalarType& type : types()) {
    if (only && (only->kind != type.kind || only->width != type.width)) return std::nullopt;
    only = type;
  }
  return only;
}

}  // namespace wr::analysis
