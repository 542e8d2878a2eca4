#pragma once

// WGSL to SPIR-V, by the compiler inside wgpu. Each module holds one entry point, with its overrides made constants.

#include <optional>

#include "compile/compile.hpp"
#include "compile/wgsl_outline.hpp"

namespace wr::compile {

class WgslFile {
 public:
  /// Throws MissingCompiler.
  WgslFile(std::string path, std::string text);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  /// Empty if the compiler accepts the file. Otherwise the lists below are empty.
  const std::string& errors() const { return errors_; }
  std::vector<std::string> entry_points() const;
  /// Their names, and the ids of those that have one.
  std::vector<std::string> overrides() const;

  /// Bindings keep the source's numbers, where wgpu would close the gaps. Overrides that the file lacks are passed
  /// over. Throws Error on a value that is no number.
  Result compile(const std::string& entry_point, const std::vector<Macro>& overrides) const;
  /// The override whose lack of a value made `compile` fail, if that was the cause.
  std::optional<WgslDeclaration> unset_override(const Result& failed) const;

 private:
  std::optional<uint32_t> attribute_value(const WgslDeclaration& declaration, const std::string& attribute) const;
  std::string key_of(const WgslDeclaration& override) const;
  void restore_bindings(std::string& spirv) const;
  std::string own_words(std::string message) const;

  std::string path_;
  std::string text_;
  std::string errors_;
  std::vector<WgslDeclaration> outline_;
};

/// For compile_file. Macros set overrides, since WGSL has no preprocessor. Without an entry point called as the options
/// say, it takes the only compute one. Throws Error.
Result compile_wgsl(const std::string& path, const std::string& text, const Options& options);

}  // namespace wr::compile
