#pragma once

// What a module's debug information says about its source.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shader/module.hpp"

namespace wr::shader {

/// Texts are empty where the module does not say.
struct Location {
  uint32_t word = 0;  ///< Where the instruction starts.
  std::string function;
  std::string file;
  std::optional<uint32_t> line;
  std::string text;  ///< Of that line.
};

struct SourceFile {
  uint32_t name_id = 0;
  std::string name;
  std::string text;
};

/// The files whose text the module holds.
std::vector<SourceFile> embedded_sources(const Module& module);
Location locate(const Module& module, uint32_t word);

/// The source that a module holds, line by line.
class SourceText {
 public:
  explicit SourceText(const Module& module);

  /// 0 for a file that it lacks, or whose lines a #line directive may have renumbered.
  size_t line_count(const std::string& file) const;
  /// From 1, without its end. Empty if there is no such line.
  std::string line(const std::string& file, uint32_t number) const;

 private:
  struct File {
    std::string text;
    std::vector<size_t> starts;
  };

  std::map<std::string, File> files_;
};

/// Follows which line a function's instructions are from. Compilers leave out a line that repeats the last one, also at
/// the start of a block, so here a line lasts until the next.
class LineFollower {
 public:
  explicit LineFollower(const Module& module) : module_(module) {}

  void pass(const Instruction& instruction);
  const std::string& file() const { return file_; }
  /// 0 if there is none.
  uint32_t line() const { return line_; }

 private:
  const Module& module_;
  std::string file_;
  uint32_t line_ = 0;
};

}  // namespace wr::shader
