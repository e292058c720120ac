#include "cli/report_flags.hpp"

#include <filesystem>

#include "cli/output.hpp"

namespace matrix {

Option ReportFlags::format_option() {
  return one_of("--format", &format, {"text", "html", "json", "junit", "markdown"},
                "The report's format (default: by the suffix of -o, or text)");
}

Option ReportFlags::output_option() { return {"-o,--output", &output, "PATH", "Write to this file"}; }

std::string ReportFlags::chosen(bool json) const {
  if (json) return "json";
  if (!format.empty()) return format;
  const StringMap by_suffix{{".html", "html"}, {".json", "json"}, {".xml", "junit"}, {".md", "markdown"}};
  return lookup(by_suffix, std::filesystem::path(output).extension(), "text");
}

std::string ReportFlags::render(const Run& run, const std::string& as, const Lock* lock) const {
  if (as == "html") return html_report(run);
  if (as == "json") return json_report(run, lock);
  if (as == "junit") return junit_report(run);
  if (as == "markdown") return markdown_report(run);
  return text_report(run, output.empty() ? output_terminal(verbose) : Terminal{.brief = !verbose});
}

}  // namespace matrix
