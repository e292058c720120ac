#include "system/binary/elf.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>

#include "mangling/symbol.hpp"
#include "system/binary/device_code.hpp"

namespace matrix {
namespace {

constexpr unsigned hidden_version = 0x8000;
// Only a crafted file, whose names overlap in the string table, comes near this.
constexpr std::size_t name_bytes_limit = 400'000'000;

/// The newest compiler that a .comment section names. The C library's start-up code adds an older GCC, also
/// to a file that Clang has compiled.
std::string compiler_in(std::string_view comments) {
  std::string gcc;
  std::string clang;
  for (const std::string& comment : split(comments, '\0')) {
    const bool is_gcc = comment.starts_with("GCC: (");
    const std::string_view lead = is_gcc ? ") " : "clang version ";
    const std::size_t at = comment.find(lead);
    if (at == std::string::npos) continue;
    const std::string rest = comment.substr(at + lead.size(), 20);
    const std::string version = rest.substr(0, rest.find_first_not_of("0123456789."));
    std::string& newest = is_gcc ? gcc : clang;
    if (strverscmp(newest.c_str(), version.c_str()) < 0) newest = version;
  }
  if (!clang.empty()) return "Clang " + clang;
  return gcc.empty() ? gcc : "GCC " + gcc;
}

class ElfReader {
 public:
  ElfReader(const fs::path& path, std::string name) : name_(std::move(name)), elf_(nullptr, elf_end) {
    static const unsigned version = elf_version(EV_CURRENT);
    std::error_code error;
    size_ = fs::file_size(path, error);
    if (error || version == EV_NONE) fail(error.message());
    try {
      file_ = Descriptor(path, O_RDONLY);
    } catch (const fs::filesystem_error& refusal) {
      fail(refusal.code().message());
    }
    elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
    if (!elf_ || elf_kind(elf_.get()) != ELF_K_ELF || gelf_getehdr(elf_.get(), &header_) == nullptr) {
      fail("it has no ELF header");
    }
  }

  SharedObject read(ReadDepth depth) {
    result_.machine = header_.e_machine == EM_X86_64    ? "x86-64"
                      : header_.e_machine == EM_AARCH64 ? "aarch64"
                                                        : fmt::format("machine {}", header_.e_machine);
    if (!read_segments()) return std::move(result_);
    list_sections();
    read_dynamic();
    read_version_needs();
    read_version_definitions();
    read_symbols(depth);
    result_.compiler = compiler_in(contents(".comment").substr(0, 100'000));
    if (std::ranges::any_of(result_.imports, is_python_symbol, &Import::name))
      result_.pybind11 = pybind11_key_in(contents(".rodata"));
    const auto of_torch = [](const Import& one) {
      return in_torch_namespace(one.name) || one.name.starts_with("aoti_torch_library_init");
    };
    if (depth == ReadDepth::whole && std::ranges::any_of(result_.imports, of_torch)) read_fingerprint();
    if (depth != ReadDepth::without_exports) {
      result_.device_code = result_.soname == "libtorch_python.so"
                                ? torch_targets_in(contents(".rodata"))
                                : fat_binaries_in(elf_.get(), file_).code();
    }
    return std::move(result_);
  }

 private:
  struct Section {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
  };
  enum class Use : char { none, call, address };

  [[noreturn]] void fail(std::string_view reason) const {
    throw BadBinary(fmt::format("{} cannot be read as a library: {}", name_, reason));
  }
  template <class Result>
  Result* checked(Result* result) const {
    if (result == nullptr) fail(fmt::format("it is corrupt ({})", elf_errmsg(-1)));
    return result;
  }

  std::string_view text(const Section& section, std::size_t offset) {
    const std::string_view name = checked(elf_strptr(elf_.get(), section.header.sh_link, offset));
    name_bytes_ += name.size();
    if (name_bytes_ > name_bytes_limit) fail("its names are too long");
    return name;
  }
  /// A copy in the host's byte order, where the file's is another or the section is misaligned.
  Elf_Data* data(const Section& section) const { return checked(elf_getdata(section.handle, nullptr)); }
  int count(const Section& section, Elf_Type type) const {
    const std::size_t entries = data(section)->d_size / gelf_fsize(elf_.get(), type, 1, EV_CURRENT);
    return static_cast<int>(std::min<std::size_t>(entries, INT_MAX));
  }
  const Section* find(GElf_Word type) const {
    const auto found = std::ranges::find(sections_, type, [](const Section& s) { return s.header.sh_type; });
    return found == sections_.end() ? nullptr : &*found;
  }

  /// Whether the file is dynamic.
  bool read_segments() {
    std::size_t segments = 0;
    if (elf_getphdrnum(elf_.get(), &segments) != 0 || (segments == 0 && header_.e_type != ET_REL)) {
      fail("it is cut off or corrupt");
    }
    bool dynamic = false;
    for (std::size_t i = 0; i < segments; ++i) {
      GElf_Phdr segment;
      checked(gelf_getphdr(elf_.get(), static_cast<int>(i), &segment));
      if (segment.p_type == PT_LOAD &&
          (segment.p_offset > size_ || segment.p_filesz > size_ - segment.p_offset)) {
        fail("it is cut off");
      }
      if (segment.p_type == PT_GNU_STACK) result_.executable_stack = (segment.p_flags & PF_X) != 0;
      if (segment.p_type == PT_TLS) thread_bytes_ = segment.p_memsz;
      dynamic = dynamic || segment.p_type == PT_DYNAMIC;
    }
    return dynamic;
  }

  void list_sections() {
    for (Section section; (section.handle = elf_nextscn(elf_.get(), section.handle)) != nullptr;) {
      checked(gelf_getshdr(section.handle, &section.header));
      if ((section.header.sh_flags & SHF_ALLOC) != 0) sections_.push_back(section);
    }
    if (find(SHT_DYNAMIC) == nullptr || find(SHT_DYNSYM) == nullptr) {
      fail("its table of sections is cut off or was stripped");
    }
  }

  void read_dynamic() {
    const Section& section = *find(SHT_DYNAMIC);
    for (int i = 0, entries = count(section, ELF_T_DYN); i < entries; ++i) {
      GElf_Dyn entry;
      checked(gelf_getdyn(data(section), i, &entry));
      const GElf_Xword value = entry.d_un.d_val;
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED) result_.needed.emplace_back(text(section, value));
      if (entry.d_tag == DT_SONAME) result_.soname = text(section, value);
      if (entry.d_tag == DT_RPATH) result_.rpath = split(text(section, value), ':');
      if (entry.d_tag == DT_RUNPATH) result_.runpath = split(text(section, value), ':');
      if (entry.d_tag == DT_JMPREL) call_relocations_ = value;
      if (entry.d_tag == DT_FLAGS && (value & DF_STATIC_TLS) != 0) result_.static_tls = thread_bytes_;
      bind_now_ = bind_now_ || entry.d_tag == DT_BIND_NOW ||
                  (entry.d_tag == DT_FLAGS && (value & DF_BIND_NOW) != 0) ||
                  (entry.d_tag == DT_FLAGS_1 && (value & DF_1_NOW) != 0);
    }
    if (!result_.runpath.empty()) result_.rpath.clear();
  }

  /// An offset into a chain of version entries. Each step goes forward, so a chain ends within its section.
  int step(int offset, GElf_Word by) {
    if (by > static_cast<GElf_Word>(INT_MAX - offset) || ++version_steps_ > 100'000)
      fail("its versions are corrupt");
    return offset + static_cast<int>(by);
  }

  void read_version_needs() {
    const Section* section = find(SHT_GNU_verneed);
    if (section == nullptr) return;
    GElf_Verneed need;
    for (int at = 0;; at = step(at, need.vn_next)) {
      checked(gelf_getverneed(data(*section), at, &need));
      GElf_Vernaux entry;
      for (int next = step(at, need.vn_aux);; next = step(next, entry.vna_next)) {
        checked(gelf_getvernaux(data(*section), next, &entry));
        const std::string version(text(*section, entry.vna_name));
        version_names_[entry.vna_other & ~hidden_version] = version;
        if ((entry.vna_flags & VER_FLG_WEAK) == 0) {
          result_.version_needs.push_back({std::string(text(*section, need.vn_file)), version});
        }
        if (entry.vna_next == 0) break;
      }
      if (need.vn_next == 0) break;
    }
  }

  void read_version_definitions() {
    const Section* section = find(SHT_GNU_verdef);
    if (section == nullptr) return;
    GElf_Verdef definition;
    for (int at = 0;; at = step(at, definition.vd_next)) {
      checked(gelf_getverdef(data(*section), at, &definition));
      GElf_Verdaux entry;
      checked(gelf_getverdaux(data(*section), step(at, definition.vd_aux), &entry));
      if ((definition.vd_flags & VER_FLG_BASE) == 0) {
        result_.versions.emplace_back(text(*section, entry.vda_name));
        version_names_[definition.vd_ndx] = result_.versions.back();
      }
      if (definition.vd_next == 0) break;
    }
  }

  /// How the relocations use each symbol. The loader never looks for one that none of them names.
  std::vector<Use> read_uses(int symbols) const {
    std::vector<Use> uses(static_cast<std::size_t>(symbols), Use::none);
    for (const Section& section : sections_) {
      const bool addends = section.header.sh_type == SHT_RELA;
      if (!addends && section.header.sh_type != SHT_REL) continue;
      const Use use = section.header.sh_addr == call_relocations_ && !bind_now_ ? Use::call : Use::address;
      Elf_Data* entries = data(section);
      for (int i = 0, total = count(section, addends ? ELF_T_RELA : ELF_T_REL); i < total; ++i) {
        GElf_Rela with;
        GElf_Rel without;
        const std::size_t symbol = GELF_R_SYM(addends ? checked(gelf_getrela(entries, i, &with))->r_info
                                                      : checked(gelf_getrel(entries, i, &without))->r_info);
        if (symbol < uses.size()) uses[symbol] = std::max(uses[symbol], use);
      }
    }
    return uses;
  }

  void read_symbols(ReadDepth depth) {
    const Section& section = *find(SHT_DYNSYM);
    Elf_Data* symbols = data(section);
    Elf_Data* versions = find(SHT_GNU_versym) != nullptr ? data(*find(SHT_GNU_versym)) : nullptr;
    const int total = count(section, ELF_T_SYM);
    const std::vector<Use> uses = read_uses(total);
    std::vector<std::string_view> exports;
    std::deque<std::string> versioned;
    ScopeKeys scopes;
    for (int i = 1; i < total; ++i) {
      GElf_Sym symbol;
      checked(gelf_getsym(symbols, i, &symbol));
      GElf_Versym tag = 0;
      if (versions != nullptr) checked(gelf_getversym(versions, i, &tag));
      const std::string& version = version_names_[tag & ~hidden_version];
      const unsigned binding = GELF_ST_BIND(symbol.st_info);
      const unsigned visibility = GELF_ST_VISIBILITY(symbol.st_other);
      const Use use = uses[static_cast<std::size_t>(i)];
      name_bytes_ += version.size();
      if (symbol.st_shndx == SHN_UNDEF) {
        if (binding != STB_GLOBAL || use == Use::none) continue;
        result_.imports.emplace_back(std::string(text(section, symbol.st_name)), version, use == Use::call);
      } else if (depth != ReadDepth::without_exports && binding != STB_LOCAL &&
                 (visibility == STV_DEFAULT || visibility == STV_PROTECTED)) {
        const std::string_view name = text(section, symbol.st_name);
        scopes.add(name, binding == STB_GLOBAL);
        if (binding == STB_GLOBAL && version.empty() && starts_with_any(name, {"_ZS", "_ZNS", "_ZNKS"}))
          result_.runtime_exports.emplace_back(name);
        exports.push_back(version.empty() ? name
                                          : versioned.emplace_back(fmt::format("{}@{}", name, version)));
        // A reference without a version takes the default one, or the oldest.
        if (!version.empty() && ((tag & hidden_version) == 0 || (tag & ~hidden_version) == 2)) {
          exports.push_back(exports.back().substr(0, name.size() + 1));
        }
      }
    }
    if (depth != ReadDepth::without_exports) result_.exports = SymbolSet(std::move(exports), scopes.take());
  }

  /// The bytes of the section of that name; none if there is no such section.
  std::string_view contents(std::string_view wanted) const {
    std::size_t names = 0;
    if (elf_getshdrstrndx(elf_.get(), &names) != 0) return {};
    for (Section section; (section.handle = elf_nextscn(elf_.get(), section.handle)) != nullptr;) {
      checked(gelf_getshdr(section.handle, &section.header));
      const char* name = elf_strptr(elf_.get(), names, section.header.sh_name);
      if (name == nullptr || name != wanted) continue;
      const Elf_Data* raw = elf_rawdata(section.handle, nullptr);
      if (raw != nullptr && raw->d_buf != nullptr) return {static_cast<const char*>(raw->d_buf), raw->d_size};
    }
    return {};
  }

  void read_fingerprint() {
    result_.fingerprint.read_constants(contents(".rodata"));
    if (header_.e_machine == EM_X86_64) result_.fingerprint.read_x86_flags(contents(".text"));
    if (header_.e_machine == EM_AARCH64) result_.fingerprint.read_arm_flags(contents(".text"));
    const auto adds_kernels = [](const Import& one) {
      return one.name.starts_with("_ZNR5torch7Library5_impl");
    };
    result_.fingerprint.read_symbol_names(contents(".strtab"));
    if (std::ranges::none_of(result_.imports, adds_kernels)) {
      result_.fingerprint.key_names.clear();
      return;
    }
    if (header_.e_machine == EM_X86_64) result_.fingerprint.read_x86_code(contents(".text"));
  }

  std::string name_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
  std::unordered_map<unsigned, std::string> version_names_;
  GElf_Addr call_relocations_ = 0;
  std::uint64_t thread_bytes_ = 0;
  bool bind_now_ = false;
  std::size_t name_bytes_ = 0;
  int version_steps_ = 0;
  SharedObject result_;
};

}  // namespace

SharedObject read_elf(const fs::path& path, ReadDepth depth, const std::string& name) {
  return ElfReader(path, name.empty() ? path.string() : name).read(depth);
}

}  // namespace matrix
