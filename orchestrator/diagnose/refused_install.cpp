#include "diagnose/refused_install.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/messages/paste.hpp"

namespace matrix {
namespace {

using messages::Paste;
using messages::PhraseMatch;

/// The words of a text, without quotes and without uv's markers in braces.
Strings plain_words(std::string_view text) {
  std::string flat;
  int braces = 0;
  for (const char letter : text) {
    braces += letter == '{' ? 1 : 0;
    if (braces == 0 && letter != '`' && letter != '\'' && letter != '"')
      flat += letter == '\n' || letter == '\t' ? ' ' : letter;
    if (braces > 0 && letter == '}') --braces;
  }
  Strings words = split(flat, ' ');
  std::erase(words, "");
  return words;
}

std::string without_punctuation(const std::string& word) {
  return word.substr(0, word.find_last_not_of(".,;:") + 1);
}

/// The requirement that starts at a word: "torch==2.1", pip's "torch 2.1.0" or Poetry's "torch (^2.1)".
std::optional<Requirement> requirement_at(const Strings& words, std::size_t at) {
  if (at >= words.size()) return std::nullopt;
  std::string text = without_punctuation(words[at]);
  const std::string next =
      at + 1 < words.size() && text == words[at] ? without_punctuation(words[at + 1]) : "";
  if (text.find_first_of("<>=!~") == std::string::npos) {
    const std::string range = matches("([0-9<>=!~^]*)", next) ? next.substr(1, next.size() - 2) : next;
    if (matches("[0-9]*.*", range) && Version::parse(range)) text += "==" + range;
    if (range != next && Specifier::parse(range)) text += range;
    if (range.starts_with('^')) text += ">=" + range.substr(1);
  }
  // pip writes a range as "numpy<2 and >=1.21".
  if (at + 2 < words.size() && words[at + 1] == "and" && words[at + 2].find_first_of("<>!") == 0)
    text += ',' + without_punctuation(words[at + 2]);
  return Requirement::parse(text);
}

/// The versioned package with which the words end. Empty if they end in a project's name, or in "you".
std::optional<Requirement> package_before(Strings words) {
  if (!words.empty() && words.back() == "which") words.pop_back();
  for (const std::size_t length : {1U, 2U}) {
    const std::optional<Requirement> one =
        words.size() < length ? std::nullopt : requirement_at(words, words.size() - length);
    if (one && !one->specifier.text().empty()) return one;
  }
  if (words.size() > 2 && words[words.size() - 3] == "versions") return Requirement::parse(words.back());
  return std::nullopt;
}

void add_requested(const Strings& words, RefusedInstall& refusal) {
  std::size_t at = !words.empty() && (words.front() == "both" || words.front() == "(constraint)") ? 1 : 0;
  for (std::optional<Requirement> one; (one = requirement_at(words, at));) {
    if (std::ranges::count(refusal.requested, one->name, &Requirement::name) == 0)
      refusal.requested.push_back(*one);
    // A further requirement follows an "and", unless that begins another clause.
    const std::size_t last = at + (at + 1 < words.size() && words[at + 1].starts_with('(') ? 1 : 0);
    at = last + 2;
    const std::optional<Requirement> next = requirement_at(words, at);
    const auto clause = words.begin() + static_cast<std::ptrdiff_t>(std::min(at, words.size()));
    const Strings ahead(clause, clause + std::min<std::ptrdiff_t>(3, words.end() - clause));
    if (!next || words[last + 1] != "and" || contains(ahead, "depends") || contains(ahead, "require") ||
        contains(ahead, "requires"))
      break;
  }
}

Strings words_before(const PhraseMatch& hit) {
  return plain_words(hit.before.substr(hit.before.size() - std::min<std::size_t>(hit.before.size(), 200)));
}

/// uv's conclusions say what follows from the requirements, and are none themselves.
bool is_conclusion(const Strings& before) {
  return std::any_of(before.end() - std::min<std::ptrdiff_t>(4, std::ssize(before)), before.end(),
                     [](const std::string& word) { return word == "conclude"; });
}

void read_needs(const Paste& paste, RefusedInstall& refusal) {
  for (const PhraseMatch& hit : paste.find_all({"The user requested", "you require"})) {
    if (!is_conclusion(words_before(hit))) add_requested(plain_words(hit.after.substr(0, 400)), refusal);
  }
  for (const std::string_view verb : {"depends on", "requires", "has requirement"}) {
    for (const PhraseMatch& hit : paste.find_all({verb})) {
      const Strings before = words_before(hit);
      if (hit.after.empty() || is_alnum_or(hit.after.front(), "-_") || is_conclusion(before)) continue;
      const Strings after = plain_words(hit.after.substr(0, 400));
      const std::optional<Requirement> user = package_before(before);
      const std::optional<Requirement> wanted = requirement_at(after, 0);
      if (!user && verb == "depends on") add_requested(after, refusal);
      if (!user || !wanted || wanted->name == "python") continue;
      const std::string rest = first_line(hit.after);
      const Strings have = contains(rest, "but you have ")
                               ? plain_words(messages::after_last(rest, "but you have "))
                               : Strings();
      refusal.needs.push_back({user->text, *wanted, have.size() > 1 ? without_punctuation(have[1]) : ""});
    }
  }
}

void read_absent(const Paste& paste, RefusedInstall& refusal) {
  if (const std::optional<PhraseMatch> hit =
          paste.find({"Could not find a version that satisfies the requirement",
                      "No matching distribution found for", "Unable to find installation candidates for",
                      "there is no version of", "there are no versions of", "error: Distribution"}))
    refusal.absent = requirement_at(plain_words(hit->after.substr(0, 300)), 0);
  for (const PhraseMatch& hit :
       paste.find_all({"has no wheels with", "has no usable wheels", "has no `",
                       "which doesn't match any versions", "was not found in the package registry"})) {
    const Strings before = words_before(hit);
    if (!refusal.absent) refusal.absent = package_before(before);
    if (!refusal.absent && !before.empty() && contains(hit.line, "registry"))
      refusal.absent = Requirement::parse(before.back());
  }
  const std::optional<PhraseMatch> list = paste.find({"(from versions:"});
  if (!list || !contains(list->after, ")")) return;
  refusal.offered.emplace();
  for (const std::string& word : plain_words(messages::up_to(list->after, ")"))) {
    if (Version::parse(without_punctuation(word))) refusal.offered->push_back(without_punctuation(word));
  }
}

}  // namespace

std::vector<Requirement> RefusedInstall::packages() const {
  std::vector<Requirement> all = requested;
  for (const Need& need : needs) {
    const Requirement user = Requirement::lenient(need.user);
    const auto known = std::ranges::find(all, user.name, &Requirement::name);
    if (known == all.end()) {
      all.push_back(user);
    } else if (known->text != user.text && known - all.begin() >= std::ssize(requested)) {
      // The installer has tried several releases, so any would have done.
      *known = Requirement::lenient(user.name);
    }
  }
  return all;
}

RefusedInstall read_refused_install(std::string_view text) {
  const Paste paste(text);
  RefusedInstall refusal;
  read_needs(paste, refusal);
  read_absent(paste, refusal);
  if (const std::optional<messages::PhraseMatch> hit = paste.find({"Looking in indexes: "}))
    refusal.asked_no_index =
        refusal.offered == Strings() && !contains_any(hit->line, {"simple", "/whl", "pypi"});
  return refusal;
}

}  // namespace matrix
