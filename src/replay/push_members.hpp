#pragma once

// A launch's push constants, by the shader's names.

#include "replay/kernel.hpp"

namespace wr::replay {

struct PushNumber {
  std::string member;  ///< As in `size`, or `lights.1.color`.
  std::string name;    ///< As in `size.x`, or the member's if that is a single number.
  uint32_t offset = 0;
  shader::ScalarType type;
};

/// In the order of their declaration. Throws Unreadable.
std::vector<PushNumber> push_numbers_of(const shader::Program& program);
/// A name is a member's, a number's, or `@OFFSET`. A list of values sets the numbers that follow too. Returns a member
/// that the launch's bytes did not reach and that no setting names, or nothing. Throws Error on a wrong name or value.
std::string set_push_constants(Launch& launch, const std::vector<analysis::Setting>& settings);

/// Splits at the commas that are not inside brackets.
std::vector<std::string> split_values(const std::string& text);

}  // namespace wr::replay
