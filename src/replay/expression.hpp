#pragma once

// The arithmetic of --groups and --where.

#include <map>
#include <string>
#include <vector>

namespace wr::replay {

using Variables = std::map<std::string, double>;

/// The value of each of the expressions, which commas part. Throws Error, after the option's name, on wrong syntax or
/// an unknown name.
std::vector<double> evaluate(const char* option, const std::string& expressions, const Variables& variables);

}  // namespace wr::replay
