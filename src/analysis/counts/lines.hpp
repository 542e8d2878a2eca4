#pragma once

// Where in their source, or else in their disassembly, shaders spend their instructions.

#include "analysis/counts/counts_reader.hpp"

namespace wr::analysis {

/// A source line, or a basic block of a shader that has no line information.
struct ExecutedLine {
  shader::CodeLine code;  ///< A block has no file or line, and its disassembly as its text.
  uint32_t block = 0;     ///< Its label, if it is one.
  shader::Executed executed;
};

/// One entry point of one module, with all the selected pipelines that run it.
struct ShaderLines {
  std::vector<const StageTotal*> stages;
  uint64_t calls = 0;
  uint64_t uncounted_calls = 0;
  Unavailable missing = Unavailable::none;  ///< Why some of those were not counted.
  bool has_lines = false;
  shader::Executed executed;
  std::vector<ExecutedLine> lines;  ///< In the order of the source: the lines that have code, or the blocks that ran.
};

/// The shader that ran most instructions first. It points to the stages.
std::vector<ShaderLines> lines_of(const trace::Capture& capture, const std::vector<const StageTotal*>& stages);

}  // namespace wr::analysis
