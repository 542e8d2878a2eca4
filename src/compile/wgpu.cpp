#include "compile/wgpu.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace wr::compile {
namespace {

constexpr int kLibraryNotFound = 127;  // The dynamic linker's status.

/// A child reads and writes these at its own pace, where pipes would have to be served in turns.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("wr-wgsl", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error("no file could be made for the WGSL compiler");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  void write(const std::string& bytes) const {
    if (!(std::ofstream(path(), std::ios::binary) << bytes << std::flush))
      throw Error("the source could not be handed to the WGSL compiler");
  }
  std::string read() const {
    std::ostringstream bytes;
    bytes << std::ifstream(path(), std::ios::binary).rdbuf();
    return bytes.str();
  }

 private:
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

  int descriptor_;
};

}  // namespace

WgpuOutput run_wgpu(const std::string& text, std::vector<std::string> arguments) {
  const auto tools = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  arguments.insert(arguments.begin(), (tools / WAYRENDER_WGSL_FROM_BIN).lexically_normal());
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  const MemoryFile input;
  const MemoryFile output;
  input.write(text);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const bool started = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (started) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (!started || (WIFEXITED(status) && WEXITSTATUS(status) == kLibraryNotFound)) {
    throw MissingCompiler(
        "WGSL needs conda-forge's wgpu-native, which this installation lacks; take Wayrender's own package, or run "
        "`.ci/shader-tools install` in its source and build again");
  }
  if (!WIFEXITED(status)) return {false, "wgpu-native crashed on it, or took too long"};
  return {WEXITSTATUS(status) == 0, output.read()};
}

}  // namespace wr::compile
