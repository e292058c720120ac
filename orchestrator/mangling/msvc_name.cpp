#include "mangling/msvc_name.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "text/text.hpp"

namespace matrix {
namespace {

// The compiler replaces a longer name with its hash.
constexpr std::size_t length_limit = 4096;
constexpr int depth_limit = 100;
constexpr std::size_t growth_limit = 100;

using Code = std::pair<std::string_view, std::string_view>;
// clang-format off
constexpr auto operators = std::to_array<Code>({
    {"2", " new"}, {"3", " delete"}, {"4", "="}, {"5", ">>"}, {"6", "<<"}, {"7", "!"}, {"8", "=="}, {"9", "!="},
    {"A", "[]"}, {"B", " "}, {"C", "->"}, {"D", "*"}, {"E", "++"}, {"F", "--"}, {"G", "-"}, {"H", "+"},
    {"I", "&"}, {"J", "->*"}, {"K", "/"}, {"L", "%"}, {"M", "<"}, {"N", "<="}, {"O", ">"}, {"P", ">="},
    {"Q", ","}, {"R", "()"}, {"S", "~"}, {"T", "^"}, {"U", "|"}, {"V", "&&"}, {"W", "||"}, {"X", "*="},
    {"Y", "+="}, {"Z", "-="}, {"_0", "/="}, {"_1", "%="}, {"_2", ">>="}, {"_3", "<<="}, {"_4", "&="},
    {"_5", "|="}, {"_6", "^="}, {"_U", " new[]"}, {"_V", " delete[]"}, {"__M", "<=>"}});
constexpr auto generated = std::to_array<Code>({
    {"0", ""}, {"1", "~"}, {"_7", "`vftable'"}, {"_8", "`vbtable'"}, {"_D", "`vbase dtor'"},
    {"_E", "`vector deleting dtor'"}, {"_F", "`default ctor closure'"}, {"_G", "`scalar deleting dtor'"},
    {"_O", "`copy ctor closure'"}});
constexpr auto primitives = std::to_array<Code>({
    {"C", "signed char"}, {"D", "char"}, {"E", "unsigned char"}, {"F", "short"}, {"G", "unsigned short"},
    {"H", "int"}, {"I", "unsigned int"}, {"J", "long"}, {"K", "unsigned long"}, {"M", "float"}, {"N", "double"},
    {"O", "long double"}, {"X", "void"}, {"_J", "long long"}, {"_K", "unsigned long long"}, {"_N", "bool"},
    {"_P", "auto"}, {"_Q", "char8_t"}, {"_S", "char16_t"}, {"_T", "decltype(auto)"}, {"_U", "char32_t"},
    {"_W", "wchar_t"}, {"$$T", "std::nullptr_t"}});
constexpr auto pointers = std::to_array<Code>({
    {"A", "&"}, {"$$Q", "&&"}, {"P", "*"}, {"Q", "* const"}, {"R", "* volatile"}, {"S", "* const volatile"}});
constexpr auto qualifiers = std::to_array<Code>({
    {"A", ""}, {"B", " const"}, {"C", " volatile"}, {"D", " const volatile"}});
constexpr auto member_qualifiers = std::to_array<Code>({
    {"Q", ""}, {"R", " const"}, {"S", " volatile"}, {"T", " const volatile"}});
// clang-format on

struct Malformed {};

/// What stands to the left and to the right of a declared name.
struct Type {
  std::string left;
  std::string right;

  std::string text() const { return left + (right.starts_with('(') ? " " : "") + right; }
};

std::string text_of(const MsvcName& name) {
  Strings texts;
  for (const MsvcName::Part& part : name.parts) texts.push_back(part.text);
  return join(texts, "::");
}

// NOLINTBEGIN(misc-no-recursion): types hold types, down to `depth_limit`.
class Parser {
 public:
  explicit Parser(std::string_view symbol) : rest_(symbol), allowance_(symbol.size() * growth_limit) {
    require(symbol.size() <= length_limit);
  }

  MsvcName symbol_name() {
    const std::string_view start = rest_;
    require(take("?"));
    MsvcName name = qualified(true);
    name.prefix = since(start);
    return name;
  }

  MsvcDeclaration symbol() {
    const MsvcName name = symbol_name();
    const char kind = next();
    if (kind >= '0' && kind <= '4') return {text_of(name), variable_type()};
    if (kind == '6' || kind == '7') {
      require(take_one(qualifiers).has_value());
      std::string text = text_of(name);
      while (!take("@")) text += "{for `" + text_of(qualified()) + "'}";
      return {text};
    }
    require(kind >= 'A' && kind <= 'Z');
    // Each access has eight letters: two each for plain, static and virtual members, and for thunks.
    const int role = kind >= 'Y' ? 1 : (kind - 'A') % 8 / 2;
    if (role == 3) number();
    const auto [result, parameters] = function(role != 1);
    if (name.parts.back().text == "operator ") return {text_of(name) + result + parameters};
    return {text_of(name) + parameters, result};
  }

  bool at_end() const { return rest_.empty(); }

 private:
  /// The first ten names and parameter types, which a digit stands for. A template has its own.
  struct Memory {
    std::vector<std::string_view> spellings;
    Strings names;
    Strings parameters;
  };

  static void require(bool holds) {
    if (!holds) throw Malformed();
  }
  std::string_view since(std::string_view start) const {
    return start.substr(0, start.size() - rest_.size());
  }
  bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  char next() {
    require(!rest_.empty());
    return std::exchange(rest_, rest_.substr(1))[0];
  }
  bool take(std::string_view code) {
    const bool found = rest_.starts_with(code);
    if (found) rest_.remove_prefix(code.size());
    return found;
  }
  template <std::size_t size>
  std::optional<std::string> take_one(const std::array<Code, size>& codes) {
    for (const auto& [code, text] : codes) {
      if (take(code)) return std::string(text);
    }
    return std::nullopt;
  }

  std::string copy_of(const std::string& text) {
    require(text.size() <= allowance_);
    allowance_ -= text.size();
    return text;
  }
  std::string recall(const Strings& known) {
    const auto place = static_cast<std::size_t>(next() - '0');
    require(place < known.size());
    return copy_of(known[place]);
  }
  std::string remember(std::string_view spelling, std::string text) {
    if (memory_.names.size() < 10 && std::ranges::count(memory_.spellings, spelling) == 0) {
      memory_.spellings.push_back(spelling);
      memory_.names.push_back(text);
    }
    return text;
  }

  /// A digit for 1 to 10, or else hexadecimal in the letters from A to P.
  std::string number() {
    const std::string sign = take("?") ? "-" : "";
    if (at_digit()) return sign + std::to_string(next() - '0' + 1);
    std::uint64_t value = 0;
    for (char letter = next(); letter != '@'; letter = next()) {
      require(letter >= 'A' && letter <= 'P');
      value = value << 4U | static_cast<unsigned>(letter - 'A');
    }
    return sign + std::to_string(value);
  }

  std::string identifier() {
    if (at_digit()) return recall(memory_.names);
    const std::string_view word = rest_.substr(0, rest_.find('@'));
    rest_.remove_prefix(word.size());
    require(!word.empty() && take("@"));
    return remember(word, word.starts_with("?A") ? "(anonymous namespace)" : std::string(word));
  }

  /// The name of a symbol or of a template. That of a constructor or destructor lacks its class.
  std::string own_name() {
    if (!take("?")) return identifier();
    if (const auto sign = take_one(operators)) return "operator" + *sign;
    const auto text = take_one(generated);
    require(text.has_value());
    return text.value_or("");
  }

  std::string instance() {
    require(++depth_ < depth_limit);
    Memory outer = std::exchange(memory_, {});
    const std::string name = own_name();
    Strings arguments;
    while (!take("@")) {
      const bool empty_pack = take("$S") || take("$$V") || take("$$$V") || take("$$Z");
      if (!empty_pack) arguments.push_back(argument());
    }
    memory_ = std::move(outer);
    --depth_;
    const std::string list = join(arguments, ", ");
    return name + (name.ends_with('<') ? " <" : "<") + list + (list.ends_with('>') ? " >" : ">");
  }

  std::string argument() {
    if (take("$$Y")) return text_of(qualified());
    if (rest_.starts_with("$$") || !take("$")) return type().text();
    if (take("M")) type();
    if (take("0")) return number();
    require(take("1") || take("E"));
    return "&" + symbol().text;
  }

  std::string enclosing() {
    const std::string_view start = rest_;
    if (take("?$")) {
      std::string text = instance();
      return remember(since(start), std::move(text));
    }
    if (rest_.starts_with("?A0x") || !take("?")) return identifier();
    // A block of a function, by its number.
    number();
    require(take("?") && ++depth_ < depth_limit);
    std::string function = symbol().text;
    --depth_;
    return function;
  }

  MsvcName qualified(bool of_symbol = false) {
    MsvcName name{.special = of_symbol && rest_.starts_with(rest_.starts_with("?$") ? "?$?" : "?")};
    do {
      const std::string_view start = rest_;
      const bool own = of_symbol && name.parts.empty();
      name.parts.push_back({!own ? enclosing() : take("?$") ? instance() : own_name(), start});
    } while (!take("@"));
    for (MsvcName::Part& part : name.parts) part.scope.remove_suffix(rest_.size() + 1);
    std::string& own = name.parts[0].text;
    if (name.special && !starts_with_any(own, {"operator", "`"})) {
      require(name.parts.size() > 1);
      own.insert(own.starts_with('~') ? 1 : 0, name.parts[1].text.substr(0, name.parts[1].text.find('<')));
    }
    std::ranges::reverse(name.parts);
    return name;
  }

  /// Passes over __ptr64, __restrict and __unaligned.
  void skip_modifiers() { rest_.remove_prefix(std::min(rest_.find_first_not_of("EIF"), rest_.size())); }
  std::string qualifier() {
    const auto text = take_one(qualifiers);
    require(text.has_value());
    return text.value_or("");
  }

  std::string variable_type() {
    const bool is_pointer = rest_.find_first_of("APQRS") == 0;
    Type held = type();
    skip_modifiers();
    const std::string constness = qualifier();
    if (!is_pointer) held.left += constness;
    return held.text();
  }

  Type function(bool has_this) {
    std::string behind;
    if (has_this) {
      skip_modifiers();
      behind = take("G") ? " &" : take("H") ? " &&" : "";
      behind.insert(0, qualifier());
    }
    next();  // The calling convention.
    const std::string result = take("@") ? "" : type().text();
    Strings list;
    for (bool done = take("X"); !done;) {
      const std::string_view start = rest_;
      if (take("@") || take("Z")) {
        if (start[0] == 'Z') list.emplace_back("...");
        done = true;
      } else if (at_digit()) {
        list.push_back(recall(memory_.parameters));
      } else {
        list.push_back(type().text());
        if (since(start).size() > 1 && memory_.parameters.size() < 10)
          memory_.parameters.push_back(list.back());
      }
    }
    require(take("Z") || take("_E"));
    return {result, "(" + join(list, ", ") + ")" + behind};
  }

  Type pointer(std::string sign) {
    Type target;
    if (take("6")) {
      target = function(false);
    } else if (take("8")) {
      sign.insert(0, text_of(qualified()) + "::");
      target = function(true);
    } else {
      skip_modifiers();
      const auto of_member = take_one(member_qualifiers);
      const std::string constness = of_member ? *of_member : qualifier();
      if (of_member) sign.insert(0, " " + text_of(qualified()) + "::");
      target = type();
      target.left += constness;
    }
    if (target.right.empty() || target.right.starts_with(')')) return {target.left + sign, target.right};
    return {target.left + " (" + sign, ")" + target.right};
  }

  Type array() {
    std::string bounds;
    require(at_digit());
    for (int left = next() - '0'; left >= 0; --left) bounds += "[" + number() + "]";
    const Type element = type();
    return {element.left, bounds + element.right};
  }

  Type type() {
    require(++depth_ < depth_limit);
    Type found;
    if (take("$$C") || (rest_.find_first_of("ABCD", 1) == 1 && take("?"))) {
      const std::string constness = qualifier();
      found = type();
      found.left += constness;
    } else if (take("T") || take("U") || take("V") || take("W4") || take("?")) {
      found.left = text_of(qualified());
    } else if (take("$$A6")) {
      found = function(false);
    } else if (take("$$A8@@")) {
      found = function(true);
    } else if (take("Y") || take("$$BY")) {
      found = array();
    } else if (const auto sign = take_one(pointers)) {
      found = pointer(*sign);
    } else {
      found.left = take_one(primitives).value_or("");
      require(!found.left.empty());
    }
    --depth_;
    return found;
  }

  std::string_view rest_;
  std::size_t allowance_;  ///< The bytes that references may still add.
  int depth_ = 0;
  Memory memory_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<MsvcName> msvc_name_of(std::string_view symbol) {
  try {
    return Parser(symbol).symbol_name();
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

std::optional<MsvcDeclaration> msvc_declaration_of(std::string_view symbol) {
  try {
    Parser parser(symbol);
    MsvcDeclaration declaration = parser.symbol();
    return parser.at_end() ? std::optional(std::move(declaration)) : std::nullopt;
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

}  // namespace matrix
