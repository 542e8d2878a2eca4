#include "spirv/record_buffer.hpp"

#include <spirv/unified1/spirv.hpp>

#include "spirv/added_push_constant.hpp"

namespace wr::spirv {

RecordBuffer RecordBuffer::at_binding(EntryWrapper& wrapper, uint32_t set) {
  const ModuleIndex& module = wrapper.editor().module();
  for (const Instruction& in : module.section(Section::annotations)) {
    require(in.op != spv::OpDecorate || in.word(2) != spv::DecorationDescriptorSet || in.word(3) != set,
            Refusal::set_in_use);
  }
  // The newer storage class needs an extension before SPIR-V 1.3, and the older one is gone from 1.4.
  return {wrapper, module.version() < version_1(3) ? spv::StorageClassUniform : spv::StorageClassStorageBuffer, set};
}

RecordBuffer RecordBuffer::at_address(EntryWrapper& wrapper, uint32_t push_offset) {
  Editor& editor = wrapper.editor();
  editor.require_capability(spv::CapabilityPhysicalStorageBufferAddresses);
  // The EXT extension, which the module may have, can't cast from a uvec2.
  if (editor.module().version() < version_1(5)) editor.require_extension("SPV_KHR_physical_storage_buffer");
  const Instruction& model = editor.module().section(Section::memory_model).front();
  editor.replace(model,
                 make_instruction(spv::OpMemoryModel, {spv::AddressingModelPhysicalStorageBuffer64, model.word(2)}));
  return {wrapper, spv::StorageClassPhysicalStorageBuffer, load_added_push_constant(wrapper, push_offset)};
}

void RecordBuffer::declare(uint32_t element, uint32_t stride) {
  Editor& editor = wrapper_.editor();
  const uint32_t array = editor.new_type(spv::OpTypeRuntimeArray, {element});
  editor.decorate(array, {spv::DecorationArrayStride, stride});
  const uint32_t block = block_ = editor.new_type(spv::OpTypeStruct, {array});
  editor.decorate(block,
                  {storage_class_ == spv::StorageClassUniform ? spv::DecorationBufferBlock : spv::DecorationBlock});
  editor.decorate_member(block, 0, {spv::DecorationOffset, 0});

  if (storage_class_ == spv::StorageClassPhysicalStorageBuffer) {
    pointer_ = wrapper_.code().value(spv::OpBitcast, editor.pointer_type(storage_class_, block), {location_});
    return;
  }
  pointer_ = editor.new_variable(storage_class_, block);
  editor.decorate(pointer_, {spv::DecorationDescriptorSet, location_});
  editor.decorate(pointer_, {spv::DecorationBinding, 0});
  wrapper_.use_variable(pointer_, storage_class_);
}

void RecordBuffer::share_with_other_functions() {
  if (storage_class_ != spv::StorageClassPhysicalStorageBuffer) return;
  Editor& editor = wrapper_.editor();
  shared_address_ = wrapper_.private_variable(editor.type(spv::OpTypeVector, {editor.uint_type(), 2}), 0);
  wrapper_.code().statement(spv::OpStore, {shared_address_, location_});
}

uint32_t RecordBuffer::member(Code& code, uint32_t index, uint32_t member, uint32_t type) const {
  Editor& editor = wrapper_.editor();
  uint32_t buffer = pointer_;
  if (shared_address_ != 0) {
    const uint32_t address =
        code.value(spv::OpLoad, editor.type(spv::OpTypeVector, {editor.uint_type(), 2}), {shared_address_});
    buffer = code.value(spv::OpBitcast, editor.pointer_type(storage_class_, block_), {address});
  }
  return code.value(spv::OpAccessChain, editor.pointer_type(storage_class_, type),
                    {buffer, editor.uint_constant(0), index, editor.uint_constant(member)});
}

void RecordBuffer::store(uint32_t index, uint32_t member, uint32_t type, uint32_t value, uint32_t alignment) {
  Code& code = wrapper_.code();
  const uint32_t place = this->member(code, index, member, type);
  if (storage_class_ == spv::StorageClassPhysicalStorageBuffer) {
    code.statement(spv::OpStore, {place, value, spv::MemoryAccessAlignedMask, alignment});
  } else {
    code.statement(spv::OpStore, {place, value});
  }
}

}  // namespace wr::spirv
