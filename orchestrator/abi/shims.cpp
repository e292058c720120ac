#include "abi/shims.hpp"

#include <algorithm>

#include "mangling/symbol.hpp"
#include "system/binary/elf.hpp"

namespace matrix {
namespace {

/// The families of torch/csrc/inductor/aoti_torch/c/shim.h and torch/csrc/stable/c/shim.h.
bool is_known_shim(std::string_view name) {
  return name.starts_with("aoti_torch_") ||
         (name.starts_with("torch_") &&
          (name.ends_with("_pyobject") || starts_with_any(name.substr(6), {"c10_",
                                                                           "call_dispatcher",
                                                                           "cuda_stream_",
                                                                           "delete_generator",
                                                                           "delete_list",
                                                                           "delete_stable_",
                                                                           "delete_string",
                                                                           "dtype_",
                                                                           "exception_get_",
                                                                           "from_blob",
                                                                           "generator_get_",
                                                                           "get_const_data_ptr",
                                                                           "get_cuda_",
                                                                           "get_current_cuda_",
                                                                           "get_mutable_data_ptr",
                                                                           "get_num_threads",
                                                                           "get_thread_idx",
                                                                           "has_storage",
                                                                           "library_",
                                                                           "list_",
                                                                           "new_generator_",
                                                                           "new_list_",
                                                                           "new_stable_",
                                                                           "new_string_",
                                                                           "parallel_for",
                                                                           "parse_device_string",
                                                                           "set_current_cuda_",
                                                                           "set_requires_grad",
                                                                           "stream_native_",
                                                                           "string_",
                                                                           "tag_"})));
}

}  // namespace

bool may_be_shim(std::string_view name) {
  return starts_with_any(name, {shim_prefixes[0], shim_prefixes[1]});
}

bool is_shim(std::string_view name, const SharedObject* user) {
  if (is_known_shim(name)) return true;
  if (user == nullptr || !may_be_shim(name)) return false;
  bool has_kin = false;
  user->exports.scan(scopes_of(name).words.empty() ? name : scopes_of(name).words.back(),
                     [&](const std::string&) {
                       has_kin = true;
                       return false;
                     });
  return !has_kin && std::ranges::any_of(user->imports, is_known_shim, &Import::name);
}

}  // namespace matrix
