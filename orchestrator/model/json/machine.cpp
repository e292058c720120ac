#include "model/json/shared.hpp"

namespace matrix {

void to_json(Json& json, const PlatformName& platform) { json = platform.text(); }
void from_json(const Json& json, PlatformName& platform) {
  platform = PlatformName::parse(json.get<std::string>());
}

MATRIX_JSON(Gpu, {"name", it.name}, {"architecture", it.architecture})
MATRIX_JSON(CodeBundle, {"targets", it.targets}, {"count", it.count})
MATRIX_JSON(DeviceCode, {"bundles", it.bundles}, {"ptx_isa", it.ptx_isa})
MATRIX_JSON(GpuCoverage, {"code", it.code}, {"native", it.native}, {"through_ptx", it.through_ptx},
            {"partly", it.partly}, {"oldest_driver", it.oldest_driver},
            {"oldest_ptx_driver", it.oldest_ptx_driver})
MATRIX_JSON(MachineSpec, {"platform", it.platform}, {"glibc", it.glibc}, {"gpus", it.gpus},
            {"driver", it.driver}, {"detected", it.detected}, {"glibcxx", it.glibcxx})

}  // namespace matrix
