"""A stand-in torch whose inline code relies on a layout, and an extension that compiles it in."""

from dataclasses import dataclass

from support.causes import library
from support.standin import Extension, Torch

HEADER = "c10/core/TensorImpl.h"
INTERFACE = """
#define QUOTED_(x) #x
#define QUOTED(x) QUOTED_(x)
#define TORCH_INTERNAL_{word}(ok) \\
  if (!(ok)) c10::fail(#ok " INTERNAL ASSERT FAILED at " QUOTED(__FILE__) ":" QUOTED(__LINE__) ", please");
namespace c10 {{
void fail(const char*);
enum class DispatchKey : unsigned short {{ Undefined, Dense, Sparse, {keys}, EndOfKeys }};
struct TensorImpl {{
  {members}
  static TensorImpl* make(long numel);
  long numel() const {{
    TORCH_INTERNAL_ASSERT(numel_ >= 0);
    return numel_;
  }}
}};
struct Stream {{
  {stream}
  static Stream* current();
}};
}}
namespace torch {{
struct Key {{ c10::DispatchKey value; bool set; }};
struct CppFunction {{ char bytes[{function}]; CppFunction(); }};
struct Library {{
  Library(int kind, const char* space, Key key);
  Library& _impl() &;
}};
}}
"""
DEFINITIONS = """
void c10::fail(const char*) {}
c10::TensorImpl* c10::TensorImpl::make(long n) { auto* t = new TensorImpl{}; t->numel_ = n; return t; }
c10::Stream* c10::Stream::current() { return nullptr; }
torch::CppFunction::CppFunction() : bytes{} {}
torch::Library::Library(int, const char*, Key) {}
torch::Library& torch::Library::_impl() & { return *this; }
"""


@dataclass
class LaidOut(Torch):
    """All versions have the same symbols. Each minor version has its assertion on another line."""

    members: str = "long offset_; long numel_;"
    keys: str = "CPU, Autograd"
    function: int = 16
    stream: str = "long id_;"

    api = "1_0"

    def __post_init__(self):
        self.code = self.interface() + DEFINITIONS

    def interface(self):
        settings = {name: getattr(self, name) for name in ("members", "keys", "function", "stream")}
        return "\n" * 50 * int(self.version.split(".")[1]) + INTERFACE.format(word="ASSERT", **settings)

    def headers(self):
        return {**super().headers(), HEADER: self.interface()}


def compiled_in(torch, code):
    """C++ that has torch's header as it would where that is installed."""
    return f'#line 1 "/env/torch/include/{HEADER}"\n{torch.interface()}\n{code}'


READS_NUMEL = 'extern "C" long numel(long n) { return c10::TensorImpl::make(n)->numel(); }'
ASSERTS = 'extern "C" long peek(c10::TensorImpl* tensor) { return tensor->numel(); }\n'


def registers(key):
    return f"""{ASSERTS}
        static torch::Library TORCH_LIBRARY_IMPL_static_init_ext_{key}_1(
            1, "ext", {{c10::DispatchKey::{key}, true}});
        extern "C" void add() {{ TORCH_LIBRARY_IMPL_static_init_ext_{key}_1._impl(); }}"""


def extension(torch, code, *flags, name="ext", **keys):
    """A package whose `ops` is a library of this code."""
    init = "import ctypes, torch\nfrom ._C import *\nops = ctypes.CDLL(__path__[0] + '/ops.so')\n"
    ops = library("ops.so", compiled_in(torch, code), "-O2", *flags, against=torch)
    return Extension(name, against=torch, init=init, files={f"{name}/ops.so": ops}, **keys)
