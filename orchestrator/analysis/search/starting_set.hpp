#pragma once

#include "analysis/search/index_client.hpp"
#include "analysis/search/request.hpp"

namespace matrix {

/// Makes the request start from the packages that a user has, which need have no URL. The request's indexes
/// gain that of their torch's variant. A release that no index has stays at its URL, or else is left out.
/// Throws InfrastructureError.
void start_from(const Packages& had, IndexClient& client, Request& request);

}  // namespace matrix
