#pragma once

// Puts a new function around an entry point, so that a pass can add code before and after all of the shader's,
// whichever way it returns.

#include "spirv/editor.hpp"

namespace wr::spirv {

class EntryWrapper {
 public:
  static constexpr uint32_t kBoolean = 0;  ///< In place of a number of components.

  /// Throws Refused if the module has no such compute entry point.
  EntryWrapper(Editor& editor, std::string_view name);
  /// The same for any of these execution models.
  EntryWrapper(Editor& editor, std::string_view name, const Words& models);

  Editor& editor() const { return editor_; }
  /// The body of the new function, whose first block is open.
  Code& code() { return code_; }
  uint32_t model() const { return entry_.word(1); }
  uint32_t original_function() const { return entry_.word(2); }
  /// The variables that the entry point lists.
  std::span<const uint32_t> listed_variables() const { return entry_.from(entry_.after_string(3)); }

  /// Lists a global variable in the entry point's interface, if this SPIR-V version wants it there.
  void use_variable(uint32_t variable, uint32_t storage_class);
  /// A new variable of each invocation's own, for any of the entry point's functions.
  uint32_t private_variable(uint32_t type, uint32_t initial_value);
  /// Adds an execution mode that has no operands, unless the entry point has it.
  void require_mode(uint32_t mode);
  /// Begins and ends another function that takes nothing and returns void.
  uint32_t open_function(Code& code) const;
  void close_function(Code& code) const;
  /// Loads a boolean built-in, or one of 1 or 3 integers as unsigned, through the module's own variable if it has one.
  uint32_t load_built_in(uint32_t built_in, uint32_t components);
  void call_original();
  /// Ends the new function, and gives it the entry point's name and execution modes.
  void finish();
  /// The same, but it removes all other entry points, for a pass that changes functions which they may share.
  void finish_alone();

 private:
  const Instruction* find_built_in(uint32_t built_in, uint32_t components) const;
  void replace_entry_point();
  uint32_t redirect_other_entry_points() const;

  Editor& editor_;
  const ModuleIndex& module_;
  const Instruction& entry_;
  const Instruction& original_;
  Code code_;
  uint32_t function_;
  Words added_variables_;
};

}  // namespace wr::spirv
