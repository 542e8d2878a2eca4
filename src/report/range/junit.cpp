#include <fmt/core.h>

#include "report/range/compare_report.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

std::string xml_escaped(std::string_view raw) {
  const std::string text = printable(raw);
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.compare(i, 3, "\xef\xbf\xbe") == 0 || text.compare(i, 3, "\xef\xbf\xbf") == 0) {
      safe += "\xef\xbf\xbd";  // XML has no way to write U+FFFE or U+FFFF.
      i += 2;
    } else if (std::string_view("&<>\"'").find(text[i]) != std::string_view::npos) {
      safe += fmt::format("&#{};", int{text[i]});
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string summary_of(const Value& row) {
  const auto figure = [](const Value& side) -> std::string {
    if (!side["estimate"].is_null()) return format_cell(side["estimate"], Unit::count);
    return side["estimate_ns"].is_null() ? "none" : format_cell(side["estimate_ns"], Unit::duration);
  };
  std::string text = fmt::format("{}: {} → {}", (row["reason"].is_null() ? row["verdict"] : row["reason"]).text(),
                                 figure(row["base"]), figure(row["head"]));
  if (!row["delta_pct"].is_null()) text += ", " + format_cell(row["delta_pct"], Unit::percent);
  if (!row["interval_pct"].is_null()) text += fmt::format(" ({})", format_cell(row["interval_pct"], Unit::percent));
  row["changes"].for_each([&](const Value& change) { text.append("; ").append(change.text()); });
  row["lines"].for_each([&](const Value& line) {
    if (line["delta"].number() <= 0) return;
    text += fmt::format("; {}:{} +{}", line["file"].text(), format_cell(line["line"], Unit::id),
                        format_cell(line["delta"], Unit::count));
  });
  return text;
}

class Suite {
 public:
  /// `outcome` is `failure`, `error`, `skipped`, or empty for a case that passed.
  void add(std::string_view kind, std::string_view name, const std::string& outcome, std::string_view message) {
    ++tests_;
    ++outcomes_[outcome];
    cases_ += fmt::format("    <testcase classname=\"wayrender.{}\" name=\"{}\">", kind, xml_escaped(name));
    cases_ += outcome.empty() ? fmt::format("<system-out>{}</system-out>", xml_escaped(message))
                              : fmt::format("<{0} message=\"{1}\">{1}</{0}>", outcome, xml_escaped(message));
    cases_ += "</testcase>\n";
  }

  std::string xml() {
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"wayrender\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n"
        "{}  </testsuite>\n</testsuites>\n",
        tests_, outcomes_["failure"], outcomes_["error"], outcomes_["skipped"], cases_);
  }

 private:
  size_t tests_ = 0;
  std::map<std::string, size_t> outcomes_;
  std::string cases_;
};

}  // namespace

std::string junit_of(const Value& comparison) {
  Suite suite;
  const bool failed = comparison["verdict"].text() == "regression";
  const auto add_row = [&](const Value& row, std::string_view name) {
    if (row.is_null()) return;
    const std::string_view verdict = row["verdict"].text();
    const char* outcome = verdict == "undecided" ? "skipped" : failed && verdict == "slower" ? "failure" : "";
    suite.add(row["kind"].text(), name, outcome, summary_of(row));
  };
  std::map<std::string, size_t> seen;  // CI systems know a case by its name.
  const auto add_rows = [&](const Value& rows, std::string_view suffix) {
    rows.for_each([&](const Value& row) {
      const std::string name = std::string(row["name"].text()).append(suffix);
      const size_t number = ++seen[name];
      add_row(row, number == 1 ? name : fmt::format("{} #{}", name, number));
    });
  };
  add_row(comparison["total"], "total");
  if (comparison["per"].text() == "frame") add_row(comparison["total_mean"], "total mean");
  add_rows(comparison["rows"], "");
  add_row(comparison["per_run.total"], "total per run");
  add_rows(comparison["per_run.rows"], " per run");
  comparison["measures"].for_each([&](const Value& measure) {
    for (const Value* view : {&measure, &measure["per_run"]}) {
      const std::string suffix = fmt::format(" {}{}", measure["measure"].text(), view == &measure ? "" : " per run");
      add_row((*view)["total"], "total" + suffix);
      add_rows((*view)["rows"], suffix);
    }
  });
  if (comparison["verdict"].text() == "inconclusive") {
    comparison["reasons"].for_each([&](const Value& reason) {
      suite.add("gate", reason["reason"].text(), "error",
                fmt::format("{}: {}", reason["message"].text(), reason["cure"].text()));
    });
  }
  return suite.xml();
}

}  // namespace wr::report
