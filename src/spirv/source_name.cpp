#include "spirv/source_name.hpp"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/spirv.hpp>

#include "spirv/walker.hpp"

namespace wr::spirv {

std::string_view source_file_name(std::span<const uint32_t> words) {
  uint32_t debug_set = 0;
  uint32_t of_source = 0;
  uint32_t of_debug_source = 0;
  uint32_t of_line = 0;
  walk(words, [&](const Instruction& in) {
    if (in.op == spv::OpExtInstImport && in.string_at(2) == "NonSemantic.Shader.DebugInfo.100") debug_set = in.word(1);
    if (in.op == spv::OpSource && of_source == 0) of_source = in.word(3);
    if (in.op == spv::OpLine && of_line == 0) of_line = in.word(1);
    if (in.op == spv::OpExtInst && of_debug_source == 0 && in.word(3) == debug_set &&
        in.word(4) == NonSemanticShaderDebugInfo100DebugSource)
      of_debug_source = in.word(5);
  });
  const uint32_t file = of_source != 0 ? of_source : of_debug_source != 0 ? of_debug_source : of_line;
  if (file == 0) return {};
  std::string_view path;
  walk(words, [&](const Instruction& in) {
    if (in.op == spv::OpString && in.word(1) == file) path = in.string_at(2);
  });
  path.remove_prefix(path.find_last_of("/\\") + 1);
  // Compilers write such words for text that came from no file.
  return path.starts_with('<') || path == "stdin" ? std::string_view() : path;
}

}  // namespace wr::spirv
