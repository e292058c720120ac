#pragma once

// Functions for `matrix export`, which copies tested builds out of the cache.

#include "model/export_manifest.hpp"
#include "services/install/artifact.hpp"

namespace matrix {

/// Records in the cache where a row's files lie, so that `write_export` can find them by their hash.
void record_artifact_path(const Cache& cache, const std::string& row, const Artifact& artifact);

/// Where the row's files with this hash lie; empty if the cache does not know, or they are gone.
fs::path artifact_path(const Cache& cache, const std::string& row, const std::string& hash);

/// Copies the manifest's builds to `folder`, which must be new or empty, with manifest.json and SHA256SUMS,
/// and fills in each build's `files`. If the hash of a copy differs from that of the tested build, this
/// throws an `unavailable` InfrastructureError and writes nothing. `finish` gets the temporary folder of the
/// copies, and may add to it before it is put in place.
void write_export(const Cache& cache, ExportManifest& manifest, const fs::path& folder,
                  const std::function<void(const fs::path&)>& finish);

}  // namespace matrix
