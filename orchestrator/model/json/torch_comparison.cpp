#include "model/torch_comparison.hpp"

#include "model/json/shared.hpp"

namespace matrix {

MATRIX_JSON(ComparedTorch, {"name", it.name}, {"version", it.version}, {"commit", it.commit},
            {"compiler", it.compiler}, {"string_abi", it.string_abi}, {"pybind11", it.pybind11},
            {"glibc", it.glibc}, {"glibcxx", it.glibcxx}, {"cuda", it.cuda}, {"gpus", it.gpus},
            {"driver", it.driver})
MATRIX_JSON(DetailGroup, {"name", it.name}, {"count", it.count})
MATRIX_JSON(Difference, {"torch", it.torch}, {"cause", it.cause}, {"summary", it.summary},
            {"affects_cpu", it.affects_cpu}, {"groups", it.groups}, {"details", it.details})
MATRIX_JSON(AffectedPackage, {"extension", it.extension}, {"torch", it.torch}, {"cause", it.cause},
            {"declared", it.declared}, {"change", it.change}, {"summary", it.summary},
            {"evidence", it.evidence})
MATRIX_JSON(TorchComparison, {"summary", it.summary}, {"torches", it.torches},
            {"has_packages", it.has_packages}, {"broken", it.broken}, {"warned", it.warned},
            {"unbroken", it.unbroken}, {"already_failing", it.already_failing}, {"left_out", it.left_out},
            {"not_judged", it.not_judged}, {"not_checked", it.not_checked}, {"warnings", it.warnings},
            {"python", it.python}, {"machine", it.machine}, {"differences", it.differences})

MATRIX_JSON_DOCUMENT(TorchComparison);

}  // namespace matrix
