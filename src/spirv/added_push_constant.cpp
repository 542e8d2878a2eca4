#include "spirv/added_push_constant.hpp"

#include <spirv/unified1/spirv.hpp>

#include "spirv/block_layout.hpp"
#include "spirv/grammar.hpp"

namespace wr::spirv {
namespace {

constexpr uint32_t kOpUntypedVariable = 4418;
constexpr uint32_t kOpExtInstWithForwardRefs = 4433;
constexpr size_t kMaxMembers = 16383;

/// The variable, and the index of the first added member.
struct AddedMembers {
  uint32_t variable = 0;
  uint32_t first = 0;
};

/// Calls `visit` with the index of each word that names one of these variables.
template <class Visit>
void for_each_mention(const Instruction& in, const std::set<uint32_t>& variables, Visit&& visit) {
  const auto is_variable = [&](uint32_t word) { return variables.contains(word); };
  // An OpSwitch takes no pointer, so the width of its literals need not be known.
  if (in.op == spv::OpSwitch || std::ranges::none_of(in.from(1), is_variable)) return;
  std::vector<bool> is_id;
  mark_ids(in, 1, is_id);
  for (size_t word = 1; word < in.size(); ++word) {
    if (is_id[word] && is_variable(in.word(word))) visit(word);
  }
}

/// The push constant variables that the entry point lists or uses. Before SPIR-V 1.4 it lists none of them.
std::set<uint32_t> used_push_constants(const ModuleIndex& module, const EntryWrapper& wrapper) {
  std::set<uint32_t> declared;
  for (const Instruction& in : module.section(Section::globals)) {
    const bool is_variable = in.op == spv::OpVariable || in.op == kOpUntypedVariable;
    if (is_variable && in.word(3) == spv::StorageClassPushConstant) declared.insert(in.word(2));
  }
  std::set<uint32_t> used;
  if (declared.empty()) return used;
  for (const uint32_t variable : wrapper.listed_variables()) {
    if (declared.contains(variable)) used.insert(variable);
  }
  Words pending{wrapper.original_function()};
  std::set<uint32_t> reached{wrapper.original_function()};
  while (!pending.empty()) {
    const std::span<const Instruction> function = module.function(pending.back());
    pending.pop_back();
    for (const Instruction& in : function) {
      for_each_mention(in, declared, [&](size_t word) { used.insert(in.word(word)); });
      // OpFunctionCall is not the only instruction that calls: those of cooperative matrices take functions too.
      const bool may_call = in.op == spv::OpFunctionCall || in.op > spv::OpPtrDiff;
      if (!may_call) continue;
      std::vector<bool> is_id;
      mark_ids(in, 1, is_id);
      for (size_t word = 1; word < in.size(); ++word) {
        const bool calls = is_id[word] && module.definition(in.word(word)).op == spv::OpFunction;
        if (calls && reached.insert(in.word(word)).second) pending.push_back(in.word(word));
      }
    }
  }
  return used;
}

/// Whether every use of the variable picks a member, so that none depends on the type of the whole block.
bool is_used_only_by_member(const ModuleIndex& module, const Instruction& variable) {
  const std::set<uint32_t> sought{variable.word(2)};
  bool only_by_member = true;
  for (const Section section : {Section::globals, Section::functions}) {
    for (const Instruction& in : module.section(section)) {
      if (&in == &variable) continue;
      for_each_mention(in, sought, [&](size_t word) {
        const bool is_chain = in.op == spv::OpAccessChain || in.op == spv::OpInBoundsAccessChain;
        // The only extended instructions that can take a whole block are those of debug information.
        const bool is_debug = in.op == spv::OpExtInst || in.op == kOpExtInstWithForwardRefs;
        only_by_member = only_by_member && (is_debug || (is_chain && word == 3 && in.size() > 4));
      });
    }
  }
  return only_by_member;
}

void place_members(Editor& editor, uint32_t structure, uint32_t first, uint32_t offset) {
  editor.decorate_member(structure, first, {spv::DecorationOffset, offset});
  editor.decorate_member(structure, first + 1, {spv::DecorationOffset, offset + 4});
}

AddedMembers add_block(Editor& editor, uint32_t offset) {
  const uint32_t uint = editor.uint_type();
  const uint32_t structure = editor.new_type(spv::OpTypeStruct, {uint, uint});
  editor.decorate(structure, {spv::DecorationBlock});
  place_members(editor, structure, 0, offset);
  return {editor.new_variable(spv::StorageClassPushConstant, structure), 0};
}

/// An entry point may use only one block. Its variable gets a longer copy of its type, since other variables and values
/// may share the type itself.
AddedMembers extend_block(Editor& editor, const Instruction& variable, uint32_t offset) {
  const ModuleIndex& module = editor.module();
  require(variable.op == spv::OpVariable && variable.size() == 4 && is_used_only_by_member(module, variable),
          Refusal::unusual_push_constants);
  const Instruction& old = module.definition(module.definition(variable.word(1)).word(3));
  require(old.op == spv::OpTypeStruct, Refusal::unusual_push_constants);
  require(has_room(module, old, offset, 8), Refusal::push_offset_in_use);
  const auto members = static_cast<uint32_t>(old.from(2).size());
  require(members + 2 <= kMaxMembers, Refusal::too_large);

  const uint32_t uint = editor.uint_type_before(variable);
  const uint32_t structure = editor.new_id();
  const uint32_t pointer = editor.new_id();
  Words operands(old.from(1).begin(), old.from(1).end());
  operands[0] = structure;
  operands.insert(operands.end(), {uint, uint});
  editor.insert_before(variable, make_instruction(spv::OpTypeStruct, operands));
  editor.insert_before(variable,
                       make_instruction(spv::OpTypePointer, {pointer, spv::StorageClassPushConstant, structure}));
  editor.replace(variable,
                 make_instruction(spv::OpVariable, {pointer, variable.word(2), spv::StorageClassPushConstant}));

  for (const Instruction& annotation : module.section(Section::annotations)) {
    if (annotation.word(1) != old.word(1)) continue;
    Words copy(annotation.words.begin(), annotation.words.end());
    copy[1] = structure;
    editor.append(Section::annotations, std::move(copy));
  }
  place_members(editor, structure, members, offset);
  return {variable.word(2), members};
}

}  // namespace

uint32_t load_added_push_constant(EntryWrapper& wrapper, uint32_t offset) {
  Editor& editor = wrapper.editor();
  require(offset % 4 == 0 && offset <= UINT32_MAX - 8, Refusal::push_offset_in_use);
  const std::set<uint32_t> used = used_push_constants(editor.module(), wrapper);
  require(used.size() <= 1, Refusal::unusual_push_constants);
  const AddedMembers added = used.empty() ? add_block(editor, offset)
                                          : extend_block(editor, editor.module().definition(*used.begin()), offset);
  wrapper.use_variable(added.variable, spv::StorageClassPushConstant);

  Code& code = wrapper.code();
  const uint32_t uint = editor.uint_type();
  const uint32_t pointer = editor.pointer_type(spv::StorageClassPushConstant, uint);
  Words halves;
  for (const uint32_t member : {added.first, added.first + 1}) {
    const uint32_t place = code.value(spv::OpAccessChain, pointer, {added.variable, editor.uint_constant(member)});
    halves.push_back(code.value(spv::OpLoad, uint, {place}));
  }
  return code.value(spv::OpCompositeConstruct, editor.type(spv::OpTypeVector, {uint, 2}), halves);
}

}  // namespace wr::spirv
