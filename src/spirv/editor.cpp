#include "spirv/editor.hpp"

#include <cstring>
#include <spirv/unified1/spirv.hpp>
#include <tuple>

namespace wr::spirv {
namespace {

constexpr size_t kMaxGlobalVariables = 0xffff;

Words prefixed(Words front, const Words& rest) {
  front.insert(front.end(), rest.begin(), rest.end());
  return front;
}

}  // namespace

Words make_instruction(uint32_t op, const Words& operands) {
  require(operands.size() < kMaxInstructionWords, Refusal::too_large);
  return prefixed({first_word(op, operands.size() + 1)}, operands);
}

uint32_t Editor::new_id() {
  require(bound_ < ModuleIndex::kMaxBound, Refusal::too_large);
  return bound_++;
}

void Editor::append(Section section, Words instructions) {
  edits_.push_back({module_.end_of(section), section, 0, std::move(instructions)});
}

void Editor::insert_before(const Instruction& next, Words instructions) {
  edits_.push_back({next.offset, module_.section_of(next), 0, std::move(instructions)});
}

void Editor::replace(const Instruction& old, Words instructions) {
  edits_.push_back({old.offset, module_.section_of(old), old.size(), std::move(instructions)});
}

void Editor::require_capability(uint32_t capability) {
  const auto declares = [capability](const Instruction& in) { return in.word(1) == capability; };
  if (std::ranges::any_of(module_.section(Section::capabilities), declares)) return;
  const Words declaration = make_instruction(spv::OpCapability, {capability});
  if (declared_.insert(declaration).second) append(Section::capabilities, declaration);
}

void Editor::require_extension(std::string_view name) {
  const auto declares = [name](const Instruction& in) { return in.string_at(1) == name; };
  if (std::ranges::any_of(module_.section(Section::extensions), declares)) return;
  Words text(name.size() / 4 + 1);
  std::memcpy(text.data(), name.data(), name.size());
  const Words declaration = make_instruction(spv::OpExtension, text);
  if (declared_.insert(declaration).second) append(Section::extensions, declaration);
}

const Instruction* Editor::find_type(uint32_t op, const Words& operands) const {
  for (const Instruction& in : module_.section(Section::globals)) {
    if (in.op == op && std::ranges::equal(in.from(2), operands)) return &in;
  }
  return nullptr;
}

uint32_t Editor::type(uint32_t op, const Words& operands) {
  uint32_t& id = types_[{op, operands}];
  if (id == 0) {
    const Instruction* own = find_type(op, operands);
    id = own != nullptr ? own->word(1) : new_type(op, operands);
  }
  return id;
}

uint32_t Editor::uint_type() { return type(spv::OpTypeInt, {32, 0}); }

uint32_t Editor::uint_type_before(const Instruction& global) {
  const Instruction* own = find_type(spv::OpTypeInt, {32, 0});
  const uint32_t id = types_[{spv::OpTypeInt, {32, 0}}] = own != nullptr ? own->word(1) : new_id();
  if (own != nullptr && own->offset < global.offset) return id;
  if (own != nullptr) replace(*own, {});
  insert_before(global, make_instruction(spv::OpTypeInt, {id, 32, 0}));
  return id;
}

uint32_t Editor::uint_constant(uint32_t value) {
  uint32_t& id = constants_[value];
  if (id == 0) {
    const uint32_t uint = uint_type();
    id = new_id();
    append(Section::globals, make_instruction(spv::OpConstant, {uint, id, value}));
  }
  return id;
}

uint32_t Editor::bool_constant(bool value) {
  const uint32_t boolean = type(spv::OpTypeBool, {});
  const uint32_t id = new_id();
  append(Section::globals, make_instruction(value ? spv::OpConstantTrue : spv::OpConstantFalse, {boolean, id}));
  return id;
}

uint32_t Editor::pointer_type(uint32_t storage_class, uint32_t pointee) {
  return type(spv::OpTypePointer, {storage_class, pointee});
}

uint32_t Editor::new_type(uint32_t op, const Words& operands) {
  const uint32_t id = new_id();
  append(Section::globals, make_instruction(op, prefixed({id}, operands)));
  return id;
}

uint32_t Editor::new_variable(uint32_t storage_class, uint32_t pointee, uint32_t initializer) {
  const uint32_t pointer = pointer_type(storage_class, pointee);
  const uint32_t id = new_id();
  Words operands{pointer, id, storage_class};
  if (initializer != 0) operands.push_back(initializer);
  append(Section::globals, make_instruction(spv::OpVariable, operands));
  ++new_variables_;
  return id;
}

void Editor::decorate(uint32_t id, const Words& decoration) {
  append(Section::annotations, make_instruction(spv::OpDecorate, prefixed({id}, decoration)));
}

void Editor::decorate_member(uint32_t id, uint32_t member, const Words& decoration) {
  append(Section::annotations, make_instruction(spv::OpMemberDecorate, prefixed({id, member}, decoration)));
}

Words Editor::finish() {
  const auto variables = std::ranges::count(module_.section(Section::globals), spv::OpVariable, &Instruction::op);
  require(static_cast<size_t>(variables) + new_variables_ <= kMaxGlobalVariables, Refusal::too_large);

  std::ranges::stable_sort(edits_, {},
                           [](const Edit& edit) { return std::tuple(edit.offset, edit.section, edit.removed_words); });
  const std::span<const uint32_t> old = module_.words();
  size_t added = 0;
  for (const Edit& edit : edits_) added += edit.added.size();
  Words words;
  words.reserve(old.size() + added);
  size_t copied = 0;
  for (const Edit& edit : edits_) {
    require(edit.offset >= copied, Refusal::malformed);  // An invalid module may give one instruction two roles.
    words.insert(words.end(), old.data() + copied, old.data() + edit.offset);
    words.insert(words.end(), edit.added.begin(), edit.added.end());
    copied = edit.offset + edit.removed_words;
  }
  words.insert(words.end(), old.data() + copied, old.data() + old.size());
  words[3] = bound_;
  return words;
}

uint32_t Code::value(uint32_t op, uint32_t type, const Words& operands) {
  const uint32_t id = editor_.new_id();
  statement(op, prefixed({type, id}, operands));
  return id;
}

void Code::statement(uint32_t op, const Words& operands) {
  words_ = prefixed(std::move(words_), make_instruction(op, operands));
}

}  // namespace wr::spirv
