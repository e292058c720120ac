#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "services/credentials/credentials.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// Keeps the faults of an index out of uv's answers. uv takes a 403, a 404 and a page without links for "no
/// such package", and then goes on to another index or an older release without a word. So an answer that
/// such a reply may have changed must come twice, and an index that keeps giving such replies is an error.
/// Safe for many threads.
class IndexChecker {
 public:
  /// What uv is asked to resolve.
  struct Question {
    Strings requirements;
    Indexes indexes;
    fs::path python;
    bool with_dependencies = true;
  };
  /// Runs uv on the indexes that it is given, and returns the answer as text.
  using Ask = std::function<std::string(const Indexes&)>;

  IndexChecker(const Toolbox& tools, const UvSettings& settings, Credentials& credentials)
      : tools_(tools), settings_(settings), credentials_(credentials) {}

  /// Returns what `ask` returns, or throws its NoSolution, once it is sure that the indexes have answered.
  /// Otherwise this throws another InfrastructureError.
  std::string answer(const Question& question, const Ask& ask);

  /// Whether uv looks on the public index alone, and picks there what it would with no settings at all.
  bool is_public(const Indexes& indexes) const;
  /// Whether `index`, which names one place, has any file of the package.
  bool lists(const std::string& name, const Indexes& index, const fs::path& python);
  /// Throws InfrastructureError unless `index`, which names one place, lists the package or really lacks it.
  void require_answer(const std::string& name, const Indexes& index, const fs::path& python);
  /// Notes that the first of `indexes` has had this package, as a lock may say with no question asked. Its
  /// page can later show that the index works.
  void add_witness(const std::string& name, const Indexes& indexes);

 private:
  /// One index, and whether what is known of it must be asked again.
  struct Visit {
    Indexes index;
    fs::path python;
    bool anew = false;
  };
  struct Reply;

  bool has_one_place(const Indexes& indexes) const;
  /// Asks for the first time.
  Reply first_reply(const Question& question, const Ask& ask);
  /// Whether an earlier question of this kind has refreshed the pages of all the requirements.
  bool is_refreshed(const Question& question);
  void mark_refreshed(const Question& question);
  /// The indexes on which a question is asked again, which bypass uv's cache where that could hold a fault.
  Indexes for_repeat(const Question& question);
  /// Checks each index of the question. `failure` is null if uv found a solution.
  void require_answers(const Question& question, const NoSolution* failure);
  /// Throws InfrastructureError if a page of links is one that its server sends for every address.
  void require_links(const std::string& url);
  /// `others` are packages that may show that the index works.
  void require_page(const std::string& name, const Visit& visit, const Strings& others);
  /// Whether the index gives this reply, a 403 or an empty page, for every package that it lacks.
  bool means_absent(PageState reply, const std::string& name, const Visit& visit, Strings others);
  PageState page_of(const std::string& name, const Visit& visit);
  /// The URL of the index; empty for a default index that no variable names.
  std::string url_of(const Indexes& index) const;

  const Toolbox& tools_;
  const UvSettings& settings_;
  Credentials& credentials_;
  std::mutex mutex_;
  /// By the index's arguments and the package. A package that was listed once stays so.
  std::map<Strings, std::map<std::string, PageState>> pages_;
  std::set<std::tuple<Strings, std::string, bool>> refreshed_;
  std::set<std::string> checked_links_;
  StringMap witnesses_;  ///< By an index's URL, a package that it has had.
};

}  // namespace matrix
