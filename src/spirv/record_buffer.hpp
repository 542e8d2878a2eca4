#pragma once

// The buffer in which a pass's code leaves its results, reached through a descriptor or through a device address.

#include "spirv/entry_wrapper.hpp"

namespace wr::spirv {

/// To the shader it is an array of elements, each a structure of the pass's choosing.
class RecordBuffer {
 public:
  /// A storage buffer at binding 0 of this set. Throws Refused if the module uses the set.
  static RecordBuffer at_binding(EntryWrapper& wrapper, uint32_t set);
  /// Its address is a uvec2 at this offset of the push constants. Call it before anything else asks the editor for a
  /// type. Throws Refused.
  static RecordBuffer at_address(EntryWrapper& wrapper, uint32_t push_offset);

  /// Declares the buffer. `element` is a new structure whose members have their offsets.
  void declare(uint32_t element, uint32_t stride);
  /// After `declare`, lets functions other than the wrapper call `member`.
  void share_with_other_functions();
  /// A pointer to a member of the element at `index`.
  uint32_t member(Code& code, uint32_t index, uint32_t member, uint32_t type) const;
  /// Stores a value in a member of the element at `index`. The member is aligned to `alignment` bytes.
  void store(uint32_t index, uint32_t member, uint32_t type, uint32_t value, uint32_t alignment);

 private:
  RecordBuffer(EntryWrapper& wrapper, uint32_t storage_class, uint32_t location)
      : wrapper_(wrapper), storage_class_(storage_class), location_(location) {}

  EntryWrapper& wrapper_;
  uint32_t storage_class_;
  uint32_t location_;  // The set's number, or the id of the loaded address.
  uint32_t pointer_ = 0;
  uint32_t block_ = 0;
  uint32_t shared_address_ = 0;  // A private variable.
};

}  // namespace wr::spirv
