#pragma once

// Takes the folders of the capturing machine out of text, and leaves each file's own name.

#include <set>
#include <string>
#include <string_view>

#include "trace/capture.hpp"

namespace wr::page {

class PrivatePaths {
 public:
  /// Its folder may then hold spaces, which no pattern could tell from the text around it.
  void add_file(std::string_view path);
  /// The capture itself, its program, and the source files that its shaders name.
  void add_files_of(const trace::Capture& capture);

  std::string without_folders(std::string_view text) const;
  /// A slash in code may be a division, so there an unknown path must stand in quotes or a comment, or begin as /home/
  /// does.
  std::string code_without_folders(std::string_view code) const;

 private:
  std::string without_known_folders(std::string_view text) const;

  std::set<std::string, std::greater<>> folders_;  ///< A folder comes before those that hold it.
};

}  // namespace wr::page
