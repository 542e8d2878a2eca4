#pragma once

// Which number of a buffer's block lies at a byte, and what the shader calls it.

#include <string>
#include <vector>

#include "shader/push_constants.hpp"

namespace wr::analysis {

class BlockLayout {
 public:
  struct Element {
    uint64_t offset = 0;
    shader::ScalarType type;  ///< A byte that no member holds is a uint8.
  };
  struct Name {
    std::string path;    ///< As in `points[37].color[2]`.
    uint64_t index = 0;  ///< Into the outermost array of the path, or 0.
  };

  /// Of a variable's block. Throws Unreadable if its layout is not given.
  BlockLayout(const shader::Program& program, const shader::Instruction& variable);
  /// An array of one type.
  explicit BlockLayout(shader::ScalarType type);

  /// The number that holds this byte.
  Element at(uint64_t offset) const { return descend(offset, nullptr); }
  Name name(uint64_t offset) const;
  /// Of each of its numbers. A type may come several times.
  std::vector<shader::ScalarType> types() const;
  /// Of the array that it ends in: the bytes that an element fills, and its stride. Both are 0 without one.
  std::pair<uint64_t, uint64_t> last_element_bytes() const;
  /// The type of all its numbers, if they are alike.
  std::optional<shader::ScalarType> only_type() const;
  /// The bytes that a buffer must have at least. An array of no fixed length may be empty.
  uint64_t least_bytes() const { return least_bytes_; }

 private:
  struct Member {
    uint64_t offset;
    size_t node;
    std::string name;
  };
  /// A number, a structure with members, or else an array.
  struct Node {
    shader::ScalarType scalar;
    std::vector<Member> members;  ///< By offset.
    size_t element = 0;
    uint64_t stride = 0;
    uint64_t length = 0;
    bool is_transposed = false;  ///< A row-major matrix, whose outer index is the row.
  };

  size_t add(const shader::Program& program, const shader::Place& place, uint32_t depth);
  size_t add_array(size_t element, uint64_t stride, uint64_t length);
  uint64_t end_of(size_t node) const;
  Element descend(uint64_t offset, Name* name) const;

  std::vector<Node> nodes_;  // The last is the whole.
  std::string name_;
  uint64_t least_bytes_ = 0;
};

}  // namespace wr::analysis
