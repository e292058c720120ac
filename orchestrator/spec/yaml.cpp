// The one file that uses yaml-cpp. It builds Nodes from the parser's events, so that limits hold while
// reading.

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <set>
#include <sstream>

#include "model/state.hpp"
#include "spec/document.hpp"
#include "system/files/text_file.hpp"

namespace matrix {

class DocumentReader : public YAML::EventHandler {
 public:
  DocumentReader(std::shared_ptr<const Node::File> file, std::size_t most_values)
      : file_(std::move(file)), most_values_(most_values) {
    root_ = make({}, Node::Shape::null);
  }

  Node read(const std::string& text) {
    std::istringstream stream(text);
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& failure) {
      make(failure.mark, Node::Shape::null).fail("not valid YAML: " + failure.msg + hint(failure.mark));
    }
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > nesting_limit) make(mark, Node::Shape::null).fail("not valid YAML");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(make(mark, Node::Shape::null), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = make(mark, Node::Shape::scalar);
    if (tag.size() > 1 && tag.starts_with('!')) node.fail("put quotes around a value that starts with '!'");
    if (contains(value, std::string_view("\0", 1))) node.fail("a value cannot hold a NUL character");
    node.text_ = value;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Node place = make(mark, Node::Shape::null);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) place.fail("an alias cannot stand inside the value that it names");
    charge(found->second, place, open_.size());
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(make(mark, Node::Shape::list), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(make(mark, Node::Shape::map), anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
  };

  Node make(const YAML::Mark& mark, Node::Shape shape) {
    Node node;
    node.file_ = file_;
    node.line_ = std::max(mark.line, 0);
    node.column_ = mark.column;
    node.shape_ = shape;
    charge(node, node, open_.size());
    return node;
  }

  std::string hint(const YAML::Mark& mark) const {
    if (mark.line < 0 || static_cast<std::size_t>(mark.line) >= file_->lines.size()) return {};
    const std::string& line = file_->lines[mark.line];
    // After a colon it makes plain text of its line, which the parser notices in the next.
    for (const int number : {mark.line, std::max(mark.line - 1, 0)}) {
      if (contains(file_->lines[number], "\u00a0"))
        return fmt::format(" (line {} holds a no-break space; type a plain one)", number + 1);
    }
    if (contains(line, "\t")) return " (indent with spaces, not tabs)";
    return line.find_first_of("*>{") != std::string::npos ? " (a value with '*', '>' or '{' needs quotes)"
                                                          : "";
  }

  /// Counts a value, or a further copy of one, against the limits.
  void charge(const Node& node, const Node& place, std::size_t depth) {
    text_size_ += node.text_.size() + node.key_.size();
    if (depth > nesting_limit) place.fail(fmt::format("values are nested more than {} deep", nesting_limit));
    if (++values_ > most_values_ || text_size_ > expanded_text_limit) {
      place.fail(fmt::format("with its aliases expanded the file passes the limit of {} values or {} of text",
                             most_values_, byte_size(expanded_text_limit)));
    }
    for (const Node& child : node.children_) charge(child, place, depth + 1);
  }

  void begin(Node node, YAML::anchor_t anchor) { open_.push_back({std::move(node), anchor}); }

  void end() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.node.is_map()) pair_up(done.node);
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, node, open_.size());
      anchors_[anchor] = node;
    }
    if (!open_.empty()) {
      open_.back().node.children_.push_back(std::move(node));
    } else if (!node.is_null()) {
      if (!root_.is_null()) node.fail("a second YAML document starts here; a file holds one");
      root_ = std::move(node);
    }
  }

  /// Turns a map's keys and values, which came in turn, into its members.
  static void pair_up(Node& map) {
    std::vector<Node> members;
    std::vector<Node> merged;
    std::set<std::string> seen;
    for (std::size_t i = 0; i + 1 < map.children_.size(); i += 2) {
      const Node& key = map.children_[i];
      Node& value = map.children_[i + 1];
      if (key.shape_ != Node::Shape::scalar) key.fail("a key must be plain text");
      if (!seen.insert(key.text_).second) key.fail(fmt::format("the key '{}' is repeated", key.text_));
      value.key_ = key.text_;
      value.line_ = key.line_;
      value.column_ = key.column_;
      if (key.text_ != "<<") {
        members.push_back(std::move(value));
        continue;
      }
      for (const Node* source : value.items()) {
        merged.insert(merged.end(), source->members().begin(), source->members().end());
      }
    }
    for (Node& member : merged) {
      if (seen.insert(member.key_).second) members.push_back(std::move(member));
    }
    map.children_ = std::move(members);
  }

  std::shared_ptr<const Node::File> file_;
  std::size_t most_values_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t values_ = 0;
  std::size_t text_size_ = 0;
  int documents_ = 0;
  Node root_;
};

Node parse_document(const std::string& text, const std::string& name, std::size_t most_values) {
  return DocumentReader(std::make_shared<const Node::File>(Node::File{name, lines(text)}), most_values)
      .read(text);
}

Node read_document(const fs::path& file) {
  return parse_document(read_text_file(file, file_size_limit), file);
}

}  // namespace matrix
