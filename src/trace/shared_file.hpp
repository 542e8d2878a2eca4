#pragma once

// Files that several processes open while others may remove, rename or replace them.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/fields.hpp"
#include "trace/file.hpp"

namespace wr::trace {

/// Tells a file from another that has taken its name.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;
  bool operator==(const FileIdentity&) const = default;
  WR_FIELDS(device, inode)
};

std::optional<FileIdentity> identity_of(const File& file);
std::optional<FileIdentity> identity_of(const std::string& path);
/// When the file was last written. It tells a file from a later one that was given the same inode.
uint64_t modified_ns(const File& file);

/// A path by which other processes can open a file for as long as this process holds it, even once it has no name.
std::string path_while_held(const File& file);
/// Opens the first of the paths that still leads to this file.
File open_same_file(const std::vector<std::string>& paths, const FileIdentity& identity, int flags);

/// Renames unless the new name is taken. False, with errno set, if it did not.
bool rename_to_free_name(const std::string& from, const std::string& to);

/// An output is in use while the tool that claimed it or the process that writes it lives. Each has a lock of its own,
/// which the kernel drops at its death, so no claim outlasts a crash.
enum class FileRole { claimant, writer };
enum class LockResult { locked, held_by_another, unsupported };
LockResult lock_as(const File& file, FileRole role);
bool is_locked_by_another(const File& file);

}  // namespace wr::trace
