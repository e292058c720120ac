// Answers questions about versions and requirements, a line of tab-separated fields each.

#include <fmt/format.h>

#include <iostream>

#include "packages/requirement.hpp"

namespace {

std::string answer(const matrix::Strings& question) {
  using namespace matrix;
  if (question.at(0) == "order") {
    const auto left = Version::parse(question.at(1));
    const auto right = Version::parse(question.at(2));
    if (left && right) return left < right ? "<" : left == right ? "=" : ">";
  } else if (question.at(0) == "admits") {
    if (const auto specifier = Specifier::parse(question.at(1)))
      return fmt::to_string(specifier->admits(question.at(2)));
  } else if (const auto one = Requirement::parse(question.at(1))) {
    const std::optional<bool> holds = one->marker.holds({.cpu = "aarch64", .python = "3.10.4"});
    return fmt::format("{} {} {} {}", one->name, one->url, one->specifier.admits("1.12.1"),
                       holds ? fmt::to_string(*holds) : "unknown");
  }
  return "invalid";
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);)
    std::cout << answer(matrix::split(line, '\t')) << '\n';
}
