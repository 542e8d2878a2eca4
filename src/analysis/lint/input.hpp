#pragma once

// What the user hands to the linter: files, and values for specialization constants.

#include <optional>
#include <string>
#include <vector>

#include "analysis/lint.hpp"
#include "shader/program.hpp"

namespace wr::analysis {

/// Whether the file has SPIR-V's magic number, whatever it is called. Throws Error if it can't be read.
bool starts_as_spirv(const std::string& path);

/// A module's bytes, or nothing for a capture. Throws Error on any other file, saying what it seems to be.
std::optional<std::string> read_module(const std::string& path);

/// The bits of a value of this type as a user writes it, or nothing if the type has no such value.
std::optional<uint64_t> parse_bits(shader::ScalarType type, std::string_view text);

class Overrides {
 public:
  /// Throws Error unless each is ID=VALUE. Of several for one constant the last holds, unless that is refused.
  explicit Overrides(const std::vector<std::string>& assignments, bool refuses_repeats = false);

  /// Sets those that the program has, and says whether there were any. Throws Error on a value outside its type.
  bool apply(const shader::Program& program, trace::Stage& stage, std::string_view shader_name = "the shader");
  /// For a compiler that applies them itself, which then says which constants it has.
  Assignments assignments() const;
  void note_applied(const std::vector<std::string>& constants);
  /// Throws Error if one was never applied.
  void check_all_applied() const;

 private:
  struct Assignment {
    std::string constant;
    std::string value;
    bool applied = false;
  };

  bool refuses_repeats_;
  std::vector<Assignment> assignments_;
  std::vector<std::string> seen_;
};

}  // namespace wr::analysis
