#include "replay/expression.hpp"

#include <fmt/core.h>
#include <muParser.h>
#include <cmath>

#include "analysis/nearest.hpp"
#include "trace/error.hpp"

namespace wr::replay {

std::vector<double> evaluate(const char* option, const std::string& expressions, const Variables& variables) {
  mu::Parser parser;
  std::vector<std::string> names;
  try {
    parser.DefineNameChars("0123456789_.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    parser.ClearFun();
    parser.DefineFun(
        "ceil", +[](double value) { return std::ceil(value); });
    parser.DefineFun(
        "floor", +[](double value) { return std::floor(value); });
    parser.DefineFun(
        "mod", +[](double a, double b) { return std::fmod(a, b); });
    parser.DefineFun(
        "min", +[](double a, double b) { return std::fmin(a, b); });
    parser.DefineFun(
        "max", +[](double a, double b) { return std::fmax(a, b); });
    for (const auto& [name, value] : variables) {
      constexpr size_t kLongestName = 99;
      if (name.empty() || name.size() > kLongestName ||
          name.find_first_not_of(parser.ValidNameChars()) != std::string::npos ||
          std::isdigit(static_cast<unsigned char>(name.front())) != 0)
        continue;
      parser.DefineConst(name, value);
      names.push_back(name);
    }
    parser.SetExpr(expressions);
    int count = 0;
    const double* values = parser.Eval(count);
    return {values, values + count};
  } catch (const mu::Parser::exception_type& error) {
    if (error.GetCode() != mu::ecUNASSIGNABLE_TOKEN)
      throw Error(fmt::format("{} '{}': {}", option, expressions, error.GetMsg()));
    throw Error(fmt::format("{} '{}': '{}' is no constant, macro or push constant; {}", option, expressions,
                            error.GetToken(), analysis::describe_nearest(error.GetToken(), names)));
  }
}

}  // namespace wr::replay
