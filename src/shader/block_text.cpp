#include "shader/block_text.hpp"

#include <algorithm>

#include "shader/spirv.hpp"
#include "shader/validation.hpp"

namespace wr::shader {

std::vector<BlockText> disassemble_blocks(const Module& module, const std::set<uint32_t>& labels) {
  std::string whole;
  try {
    whole = disassemble(module.words());
  } catch (const Error&) {
    whole.clear();  // The blocks' counts are still of use.
  }
  // Each instruction of a function takes one line, but a string before them may take many. So it goes from the end.
  std::string_view rest = whole;
  std::vector<BlockText> blocks;
  std::vector<std::string_view> lines;
  const auto add_block = [&](uint32_t label) {
    std::string& text = blocks.emplace_back(BlockText{label}).text;
    for (; !lines.empty(); lines.pop_back()) text.append(text.empty() ? "" : "\n  ").append(lines.back());
  };
  const std::span<const Instruction> code = module.instructions().subspan(module.globals().size());
  for (auto in = code.rbegin(); in != code.rend(); ++in) {
    rest = rest.substr(0, rest.find_last_not_of('\n') + 1);
    const std::string_view line = rest.substr(rest.rfind('\n') + 1);
    rest.remove_suffix(line.size());
    if (in->op == spv::OpFunctionCall && labels.contains(in->result)) add_block(in->result);
    if (in->op == spv::OpFunctionEnd) {
      lines.clear();
    } else if (!line.empty()) {
      lines.push_back(line.substr(std::min(line.find_first_not_of(' '), line.size())));
    }
    if (in->op == spv::OpLabel) add_block(in->result);
  }
  std::ranges::reverse(blocks);
  return blocks;
}

}  // namespace wr::shader
