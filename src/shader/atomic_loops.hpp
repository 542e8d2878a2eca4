#pragma once

#include "shader/call_tree.hpp"

namespace wr::shader {

/// Whether the loop around an atomic update may come back to the same address, so that its updates could be combined.
/// It does not if the address steps with the loop's counter, nor if the loop only retries a compare-and-swap.
bool may_repeat_address(const Program& program, const CallTree& tree, const Call& call, const ControlFlow::Block& block,
                        const Instruction& atomic);

}  // namespace wr::shader
