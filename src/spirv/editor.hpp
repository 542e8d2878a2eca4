#pragma once

// Collects changes to a module, and writes the changed module in one pass. The module's own words and ids stay as they
// are unless a pass replaces them, so the index holds throughout.

#include <map>
#include <set>
#include <vector>

#include "spirv/module_index.hpp"

namespace wr::spirv {

using Words = std::vector<uint32_t>;

/// Throws Refused if the instruction would be too long.
Words make_instruction(uint32_t op, const Words& operands);

class Editor {
 public:
  explicit Editor(const ModuleIndex& module) : module_(module), bound_(module.bound()) {}

  const ModuleIndex& module() const { return module_; }
  uint32_t new_id();

  /// Each takes whole instructions. Those that go to one place keep the order of the calls.
  void append(Section section, Words instructions);
  void insert_before(const Instruction& next, Words instructions);
  /// At most once for each instruction. No words remove it.
  void replace(const Instruction& old, Words instructions);

  /// Each adds the declaration unless it is there.
  void require_capability(uint32_t capability);
  void require_extension(std::string_view name);

  /// A type that may be declared only once, such as a scalar, a vector or a function's, or else a pointer. Finding it
  /// takes a pass over the module's globals the first time.
  uint32_t type(uint32_t op, const Words& operands);
  uint32_t uint_type();
  /// Declares the 32-bit unsigned type before this global, moving the module's own if it comes later. It must be the
  /// first call that asks for that type.
  uint32_t uint_type_before(const Instruction& global);
  uint32_t uint_constant(uint32_t value);
  uint32_t bool_constant(bool value);
  uint32_t pointer_type(uint32_t storage_class, uint32_t pointee);
  /// A new array or structure, which no decoration of the module's applies to.
  uint32_t new_type(uint32_t op, const Words& operands);
  uint32_t new_variable(uint32_t storage_class, uint32_t pointee, uint32_t initializer = 0);

  void decorate(uint32_t id, const Words& decoration);
  void decorate_member(uint32_t id, uint32_t member, const Words& decoration);

  Words finish();

 private:
  struct Edit {
    uint32_t offset = 0;
    Section section = Section::capabilities;  // Where two sections meet, the earlier one's additions come first.
    size_t removed_words = 0;
    Words added;
  };

  const Instruction* find_type(uint32_t op, const Words& operands) const;

  const ModuleIndex& module_;
  uint32_t bound_;
  std::vector<Edit> edits_;
  std::map<std::pair<uint32_t, Words>, uint32_t> types_;
  std::map<uint32_t, uint32_t> constants_;
  std::set<Words> declared_;
  size_t new_variables_ = 0;
};

/// Builds a run of instructions inside a function.
class Code {
 public:
  explicit Code(Editor& editor) : editor_(editor) {}

  /// An instruction with a type and a result. Returns the result.
  uint32_t value(uint32_t op, uint32_t type, const Words& operands);
  void statement(uint32_t op, const Words& operands);
  Words take() { return std::move(words_); }

 private:
  Editor& editor_;
  Words words_;
};

}  // namespace wr::spirv
