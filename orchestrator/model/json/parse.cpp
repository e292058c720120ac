#include <stdexcept>

#include "model/json/fields.hpp"

namespace matrix {
namespace {

/// Builds a document from the events of the library's parser. The library's own builder searches an object
/// for each new key, which takes seconds for the tests of one large suite.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view list, const std::function<void(const Json&)>& take)
      : list_(list), take_(take) {}

  Json result() { return std::move(root_); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(Json::number_float_t value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(const std::string& name) {
    open_.back().keys.push_back(name);
    return true;
  }
  bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const std::exception& failure) {
    throw std::runtime_error(failure.what());
  }

 private:
  static constexpr std::size_t deepest = 200;

  /// An object or a list whose end has not come yet.
  struct Container {
    bool is_object = false;
    Strings keys;
    Json::array_t values;
  };

  bool add(Json value) {
    (open_.empty() ? root_ : open_.back().values.emplace_back()) = std::move(value);
    return true;
  }

  bool open(bool is_object) {
    if (open_.size() == deepest) throw std::runtime_error("it is nested too deeply");
    open_.push_back({is_object});
    return true;
  }

  bool close() {
    Container ended = std::move(open_.back());
    open_.pop_back();
    if (!ended.is_object) return add(std::move(ended.values));
    Json object = Json::object();
    auto& members = object.get_ref<Json::object_t&>();
    members.reserve(ended.keys.size());
    for (std::size_t i = 0; i < ended.keys.size(); ++i)
      members.emplace_back(std::move(ended.keys[i]), std::move(ended.values[i]));
    if (!take_ || open_.size() != 2 || !open_.front().is_object || open_.front().keys.back() != list_)
      return add(std::move(object));
    if (open_.back().is_object) throw std::runtime_error("'" + std::string(list_) + "' is not a list");
    take_(object);
    return true;
  }

  std::string_view list_;
  const std::function<void(const Json&)>& take_;
  std::vector<Container> open_;
  Json root_;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view list, const std::function<void(const Json&)>& take) {
  TreeBuilder builder(list, take);
  Json::sax_parse(text, &builder);
  return builder.result();
}

}  // namespace matrix
