#include "spirv/structured_code.hpp"

#include <spirv/unified1/spirv.hpp>

namespace wr::spirv {
namespace {

void go_on_at(Code& code, uint32_t label) {
  code.statement(spv::OpBranch, {label});
  code.statement(spv::OpLabel, {label});
}

}  // namespace

void add_if(Editor& editor, Code& code, uint32_t condition, const std::function<void()>& body) {
  const uint32_t inside = editor.new_id();
  const uint32_t merge = editor.new_id();
  code.statement(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  code.statement(spv::OpBranchConditional, {condition, inside, merge});
  code.statement(spv::OpLabel, {inside});
  body();
  go_on_at(code, merge);
}

void add_loop(Editor& editor, Code& code, const Loop& loop, const std::function<void(uint32_t)>& body) {
  const uint32_t header = editor.new_id();
  const uint32_t inside = editor.new_id();
  const uint32_t next = editor.new_id();
  const uint32_t merge = editor.new_id();
  code.statement(spv::OpStore, {loop.variable, loop.first});
  go_on_at(code, header);
  code.statement(spv::OpLoopMerge, {merge, next, spv::LoopControlDontUnrollMask});
  go_on_at(code, editor.new_id());
  const uint32_t value = code.value(spv::OpLoad, editor.uint_type(), {loop.variable});
  code.statement(spv::OpBranchConditional, {loop.condition(value), inside, merge});
  code.statement(spv::OpLabel, {inside});
  body(value);
  go_on_at(code, next);
  code.statement(spv::OpStore, {loop.variable, code.value(spv::OpIAdd, editor.uint_type(), {value, loop.step})});
  code.statement(spv::OpBranch, {header});
  code.statement(spv::OpLabel, {merge});
}

}  // namespace wr::spirv
