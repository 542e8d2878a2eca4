#include "spirv/entry_wrapper.hpp"

#include <spirv/unified1/spirv.hpp>

namespace wr::spirv {
namespace {

const Instruction& find_entry_point(const ModuleIndex& module, std::string_view name, const Words& models) {
  for (const Instruction& in : module.section(Section::entry_points)) {
    if (in.size() > 3 && std::ranges::count(models, in.word(1)) > 0 && in.string_at(3) == name) return in;
  }
  throw Refused{Refusal::no_entry_point};
}

/// A copy of the instruction with one word changed.
Words with_word(const Instruction& in, size_t index, uint32_t word) {
  Words words(in.words.begin(), in.words.end());
  words[index] = word;
  return words;
}

bool has_components(const ModuleIndex& module, const Instruction& variable, uint32_t components) {
  const Instruction* type = &module.definition(module.definition(variable.word(1)).word(3));
  if (components == EntryWrapper::kBoolean) return type->op == spv::OpTypeBool;
  if (components > 1) {
    if (type->op != spv::OpTypeVector || type->word(3) != components) return false;
    type = &module.definition(type->word(2));
  }
  return type->op == spv::OpTypeInt && type->word(2) == 32;
}

}  // namespace

EntryWrapper::EntryWrapper(Editor& editor, std::string_view name)
    : EntryWrapper(editor, name, {spv::ExecutionModelGLCompute}) {}

EntryWrapper::EntryWrapper(Editor& editor, std::string_view name, const Words& models)
    : editor_(editor),
      module_(editor.module()),
      entry_(find_entry_point(module_, name, models)),
      original_(module_.function(entry_.word(2)).front()),
      code_(editor),
      function_(open_function(code_)) {}

uint32_t EntryWrapper::open_function(Code& code) const {
  const uint32_t id = code.value(spv::OpFunction, original_.word(1), {spv::FunctionControlMaskNone, original_.word(4)});
  code.statement(spv::OpLabel, {editor_.new_id()});
  return id;
}

void EntryWrapper::close_function(Code& code) const {
  code.statement(spv::OpReturn, {});
  code.statement(spv::OpFunctionEnd, {});
  editor_.append(Section::functions, code.take());
}

void EntryWrapper::use_variable(uint32_t variable, uint32_t storage_class) {
  if (storage_class != spv::StorageClassInput && module_.version() < version_1(4)) return;
  if (std::ranges::count(listed_variables(), variable) + std::ranges::count(added_variables_, variable) == 0) {
    added_variables_.push_back(variable);
  }
}

uint32_t EntryWrapper::private_variable(uint32_t type, uint32_t initial_value) {
  const uint32_t variable = editor_.new_variable(spv::StorageClassPrivate, type, initial_value);
  use_variable(variable, spv::StorageClassPrivate);
  return variable;
}

void EntryWrapper::require_mode(uint32_t mode) {
  const auto is_it = [&](const Instruction& in) { return in.word(1) == original_function() && in.word(2) == mode; };
  if (std::ranges::none_of(module_.section(Section::execution_modes), is_it))
    editor_.append(Section::execution_modes, make_instruction(spv::OpExecutionMode, {function_, mode}));
}

/// An entry point may list each built-in only once, so one that it lists must serve. Another entry point's may.
const Instruction* EntryWrapper::find_built_in(uint32_t built_in, uint32_t components) const {
  const auto is_usable = [&](const Instruction& in) {
    return in.op == spv::OpVariable && in.word(3) == spv::StorageClassInput && has_components(module_, in, components);
  };
  const Instruction* unlisted = nullptr;
  for (const Instruction& in : module_.section(Section::annotations)) {
    const bool on_member = in.op == spv::OpMemberDecorate && in.word(3) == spv::DecorationBuiltIn;
    require(!on_member || in.word(4) != built_in, Refusal::unusual_built_in);
    if (in.op != spv::OpDecorate || in.word(2) != spv::DecorationBuiltIn || in.word(3) != built_in) continue;
    if (unlisted == nullptr && is_usable(module_.definition(in.word(1)))) unlisted = &module_.definition(in.word(1));
  }
  for (const uint32_t variable : listed_variables()) {
    if (module_.decoration(variable, spv::DecorationBuiltIn) != built_in) continue;
    require(is_usable(module_.definition(variable)), Refusal::unusual_built_in);
    return &module_.definition(variable);
  }
  return unlisted;
}

uint32_t EntryWrapper::load_built_in(uint32_t built_in, uint32_t components) {
  const uint32_t scalar = components == kBoolean ? editor_.type(spv::OpTypeBool, {}) : editor_.uint_type();
  const uint32_t wanted = components > 1 ? editor_.type(spv::OpTypeVector, {scalar, components}) : scalar;
  const Instruction* own = find_built_in(built_in, components);
  const uint32_t variable = own != nullptr ? own->word(2) : editor_.new_variable(spv::StorageClassInput, wanted);
  if (own == nullptr) editor_.decorate(variable, {spv::DecorationBuiltIn, built_in});
  if (own == nullptr && components != kBoolean && model() == spv::ExecutionModelFragment)
    editor_.decorate(variable, {spv::DecorationFlat});
  use_variable(variable, spv::StorageClassInput);

  const uint32_t declared = own != nullptr ? module_.definition(own->word(1)).word(3) : wanted;
  const uint32_t value = code_.value(spv::OpLoad, declared, {variable});
  return declared == wanted ? value : code_.value(spv::OpBitcast, wanted, {value});
}

void EntryWrapper::call_original() { code_.value(spv::OpFunctionCall, original_.word(1), {original_function()}); }

/// A function that is called may not be an entry point too, so any others that have it get a function that only calls
/// it. Returns that function, or 0 if none was needed.
uint32_t EntryWrapper::redirect_other_entry_points() const {
  uint32_t forwarder = 0;
  for (const Instruction& other : module_.section(Section::entry_points)) {
    if (&other == &entry_ || other.word(2) != original_function()) continue;
    if (forwarder == 0) {
      Code code(editor_);
      forwarder = open_function(code);
      code.value(spv::OpFunctionCall, original_.word(1), {original_function()});
      close_function(code);
    }
    editor_.replace(other, with_word(other, 2, forwarder));
  }
  return forwarder;
}

void EntryWrapper::replace_entry_point() {
  close_function(code_);
  Words operands(entry_.from(1).begin(), entry_.from(1).end());
  operands[1] = function_;
  operands.insert(operands.end(), added_variables_.begin(), added_variables_.end());
  editor_.replace(entry_, make_instruction(spv::OpEntryPoint, operands));
}

void EntryWrapper::finish_alone() {
  replace_entry_point();
  for (const Instruction& other : module_.section(Section::entry_points)) {
    if (&other != &entry_) editor_.replace(other, {});
  }
  for (const Instruction& mode : module_.section(Section::execution_modes))
    editor_.replace(mode, mode.word(1) == original_function() ? with_word(mode, 1, function_) : Words());
}

void EntryWrapper::finish() {
  replace_entry_point();
  const uint32_t forwarder = redirect_other_entry_points();
  for (const Instruction& mode : module_.section(Section::execution_modes)) {
    if (mode.word(1) != original_function()) continue;
    editor_.replace(mode, with_word(mode, 1, function_));
    if (forwarder != 0) editor_.insert_before(mode, with_word(mode, 1, forwarder));
  }
}

}  // namespace wr::spirv
