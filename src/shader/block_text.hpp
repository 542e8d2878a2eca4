#pragma once

#include <set>
#include <string>
#include <vector>

#include "shader/module.hpp"

namespace wr::shader {

struct BlockText {
  uint32_t label = 0;
  std::string text;  ///< Its lines, from its label on. Empty if the installed SPIRV-Tools can't read the module.
};

/// Every basic block, in the module's order. What follows a call whose id is among `labels` is a block of its own.
std::vector<BlockText> disassemble_blocks(const Module& module, const std::set<uint32_t>& labels);

}  // namespace wr::shader
